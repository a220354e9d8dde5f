#include "cli/index_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/markup.hpp>
#include <sstream>

#include "collection/checksum.hpp"
#include "collection/files.hpp"
#include "pipeline/problems.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view index_style = R"(body { margin: 2em }
table { border-collapse: collapse; table-layout: fixed; width: 100% }
th, td { border-bottom: 1px solid #8884; overflow-wrap: anywhere; padding: .3em .6em; text-align: left; vertical-align: top }
th:first-child { width: 6em }
.failed td:first-child, .unfinished td:first-child { background: #f004 }
.damaged td:first-child { background: #fa04 }
)";

std::string link(const fs::path& target, std::string_view text) {
  return fmt::format(R"(<a href="{}">{}</a>)", url_escaped(target.native()), escaped(text));
}

/// Returns a result's table row. Its name links to the report if there is one, and else to the
/// folder.
std::string row_of(const ResultStatus& each) {
  constexpr std::size_t most_files = 12;
  const std::string& name = each.result.native();
  const bool has_report = std::ranges::count(each.files, "report.html") > 0;
  std::string files;
  for (std::size_t listed = 0; const std::string& file : each.files) {
    if (file.find('/') == std::string::npos && listed++ < most_files) {
      files += link(each.result / file, file) + " ";
    }
  }
  return fmt::format("<tr class=\"{0}\"><td>{0}<td>{1}<td>{2}<td>{3}\n", name_of(each.state),
                     each.state == ResultStatus::State::failed
                         ? escaped(name)
                         : link(each.result / (has_report ? "report.html" : ""), name),
                     files, escaped(each.reason));
}

/// Returns the page's last line, which holds a checksum of the rest so that edits can be detected.
std::string checksum_line(std::string_view page) {
  return "<!-- " + checksum_of_text(page) + " -->\n";
}

bool is_untouched(const std::string& text) {
  const std::size_t last_line = text.rfind("<!-- ");
  return last_line != std::string::npos &&
         text.substr(last_line) == checksum_line(text.substr(0, last_line));
}

}  // namespace

fs::path write_index_page(const fs::path& output, const ResultList& found,
                          const std::string& totals) {
  fs::path file = output / "index.html";
  if (exists(symlink_status(file)) && !is_untouched(read_file(file))) {
    throw Error(file.string() + " is not as Headrace wrote it, so it stays; rename it");
  }
  std::ostringstream page;
  write_html(page, {"Headrace results", index_style}, [&] {
    page << "<h1>Headrace results</h1>\n<p>" << totals
         << "\n<table>\n<tr><th>Status<th>Result<th>Files<th>Why\n";
    for (const ResultStatus& each : found.results) page << row_of(each);
    page << "</table>\n";
  });
  replace_file(file, page.str() + checksum_line(page.view()));
  return file;
}

}  // namespace headrace
