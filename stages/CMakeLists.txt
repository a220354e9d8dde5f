include_directories(.)
add_subdirectory(points)
add_subdirectory(video)
add_subdirectory(volume)

headrace_add_plugin(table DIRECTORY ${plugin_directory} CPU_SOURCES table/write.cpp CPU_LIBRARIES fmt::fmt)
headrace_install_plugin(table ${plugin_folder})
