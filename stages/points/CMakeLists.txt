find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)

# Debian 12 has no LASzip, so scripts/set-up.sh fetches conda-forge's into build/laszip.
find_library(laszip_library laszip HINTS ${PROJECT_SOURCE_DIR}/build/laszip/lib)
find_path(laszip_include laszip/laszip_api.h HINTS ${PROJECT_SOURCE_DIR}/build/laszip/include)
set(laz_source io/laz/no_laz.cpp)
set(laz_library)
if(laszip_library AND laszip_include)
  # A copy goes beside the plugin. Linking it in place would bring conda's C++ runtime along.
  set(laz_source io/laz/laz.cpp)
  set(laz_library ${plugin_directory}/liblaszip.so.8)
  file(REAL_PATH ${laszip_library} laszip_file)
  configure_file(${laszip_file} ${laz_library} COPYONLY)
  install(FILES ${laz_library} DESTINATION ${plugin_folder})
  include_directories(SYSTEM ${laszip_include})
else()
  message(STATUS "No LASzip was found, so LAZ files will be refused")
endif()

# Highway includes these files once for each instruction set.
set_source_files_properties(pairs/on_cpu.cpp search/on_cpu.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

headrace_add_domain(points
  SOURCES search/bounds.cpp search/box_tree.cpp search/exact.cpp search/on_gpu.cpp search/shifted.cpp
  CPU_SOURCES io/describe.cpp io/point_reader.cpp io/point_writer.cpp io/poses.cpp io/usual_names.cpp
              search/on_cpu.cpp
  LIBRARIES hwy::hwy TBB::tbb)

set(headrace_cuda_joins io=filters pairs=neighbours render=neighbours)
headrace_add_shipped_plugin(points DOMAINS image points table
  SOURCES filters/crop.cpp filters/distance.cpp filters/normals.cpp filters/outliers.cpp filters/thin.cpp
          filters/transform.cpp io/load.cpp neighbours/coordinates.cpp neighbours/neighbours.cpp
          neighbours/octree.cpp neighbours/raycast.cpp pairs/on_gpu.cpp pairs/pair_distances.cpp render/project.cpp
  CPU_SOURCES filters/write_histogram.cpp io/npy_reader.cpp io/read.cpp io/read_coordinates.cpp io/write.cpp
              io/las/las.cpp io/las/las_fitting.cpp io/las/las_reader.cpp io/las/las_writer.cpp ${laz_source}
              io/pcd/pcd_reader.cpp io/pcd/pcd_writer.cpp io/ply/ply_reader.cpp io/ply/ply_writer.cpp
              io/text/csv_writer.cpp io/text/ptx_reader.cpp io/text/text_lines.cpp io/text/text_reader.cpp
              io/text/text_table.cpp neighbours/write_neighbours.cpp pairs/on_cpu.cpp pairs/write_pairs.cpp
              render/viewpoints.cpp render/write_report.cpp render/write_views.cpp
  CPU_LIBRARIES hwy::hwy PkgConfig::lzf Threads::Threads ${laz_library})
