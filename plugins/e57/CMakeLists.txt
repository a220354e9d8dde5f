find_package(pugixml REQUIRED)

headrace_add_plugin(e57 DIRECTORY ${plugin_directory} CPU_SOURCES e57_reader.cpp CPU_LIBRARIES pugixml)
headrace_install_plugin(e57 ${plugin_folder})
