find_package(hwy REQUIRED)
find_package(PNG REQUIRED)
pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)

# Debian 12 has no LASzip, so scripts/set-up.sh fetches conda-forge's into build/laszip.
find_library(laszip_library laszip HINTS ${PROJECT_SOURCE_DIR}/build/laszip/lib)
find_path(laszip_include laszip/laszip_api.h HINTS ${PROJECT_SOURCE_DIR}/build/laszip/include)
set(laz_source formats/no_laz.cpp)
set(laz_library)
if(laszip_library AND laszip_include)
  # A copy goes beside the plugin. Linking it in place would bring conda's C++ runtime along.
  set(laz_source formats/laz.cpp)
  set(laz_library ${plugin_directory}/liblaszip.so.8)
  file(REAL_PATH ${laszip_library} laszip_file)
  configure_file(${laszip_file} ${laz_library} COPYONLY)
  install(FILES ${laz_library} DESTINATION ${plugin_folder})
  include_directories(SYSTEM ${laszip_include})
else()
  message(STATUS "No LASzip was found, so LAZ files will be refused")
endif()

headrace_add_plugin(points DIRECTORY ${plugin_directory} TOGETHER 6
  SOURCES bounds.cpp coordinates.cpp crop.cpp distance.cpp load.cpp neighbours.cpp normals.cpp octree.cpp
          outliers.cpp pair_distances.cpp project.cpp raycast.cpp thin.cpp transform.cpp
          pairs/on_gpu.cpp search/box_tree.cpp search/exact.cpp search/on_gpu.cpp search/shifted.cpp
  CPU_SOURCES read.cpp read_coordinates.cpp viewpoints.cpp write.cpp write_histogram.cpp write_neighbours.cpp
              write_pairs.cpp write_report.cpp write_views.cpp pairs/on_cpu.cpp search/on_cpu.cpp ${laz_source}
              formats/las.cpp formats/las_fitting.cpp formats/las_reader.cpp formats/las_writer.cpp
              formats/npy_reader.cpp formats/pcd_reader.cpp formats/plain_writers.cpp
              formats/ply_reader.cpp formats/ptx_reader.cpp formats/text_lines.cpp
              formats/text_reader.cpp formats/text_table.cpp
  CPU_LIBRARIES fmt::fmt hwy::hwy nlohmann_json::nlohmann_json PkgConfig::lzf PNG::PNG Threads::Threads ${laz_library})
headrace_install_plugin(points ${plugin_folder})
