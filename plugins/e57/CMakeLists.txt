find_package(pugixml REQUIRED)

headrace_add_shipped_plugin(e57 DOMAINS points CPU_SOURCES e57_reader.cpp CPU_LIBRARIES pugixml)
