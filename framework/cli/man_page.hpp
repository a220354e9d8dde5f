// This file writes the man page from the same declarations as --help.
#pragma once

#include <CLI/CLI.hpp>
#include <ostream>
#include <sstream>

namespace headrace {

inline void write_man_page(std::ostream& out, const CLI::App& app) {
  const auto verbatim = [&](const std::string& text) {
    out << ".nf\n";
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line); out << '\n') {
      out << "\\&";
      for (const char letter : line) out << (letter == '-' || letter == '\\' ? "\\" : "") << letter;
    }
    out << ".fi\n";
  };
  out << ".TH HEADRACE 1 \"\" \"" << app.version()
      << "\"\n.SH NAME\nheadrace \\- run YAML pipelines over video, scans and volumes\n.SH "
         "DESCRIPTION\n";
  verbatim(app.help());
  out << ".SH COMMANDS\n";
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    out << ".SS " << command->get_name() << '\n';
    verbatim(command->help("headrace"));
  }
  out << ".SH ENVIRONMENT\n.TP\n.B HEADRACE_PLUGIN_PATH\nMore folders of plugins, with colons "
         "between them.\n"
         ".SH SEE ALSO\nThe manual, in share/doc/headrace below the install prefix.\n";
}

}  // namespace headrace
