find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)

add_subdirectory(io/laz/laszip)

# Highway includes these files once for each instruction set.
set_source_files_properties(pairs/on_cpu.cpp search/on_cpu.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB crs_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} crs/*.cpp)
file(GLOB record_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} records/*.cpp)
file(GLOB filter_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} filters/*.cpp)
file(GLOB registration_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} registration/*.cpp)
list(REMOVE_ITEM registration_sources registration/write_transform.cpp)
file(GLOB format_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  io/las/*.cpp io/laz/*.cpp io/merge/*.cpp io/pcd/*.cpp io/ply/*.cpp io/text/*.cpp)
include(crs/libraries.cmake)

headrace_add_domain(points USES table
  SOURCES ${record_sources} search/bounds.cpp search/box_tree.cpp search/disc_bounds.cpp search/distinct.cpp
          search/exact.cpp search/on_gpu.cpp search/shifted.cpp
  CPU_SOURCES ${crs_sources} io/describe.cpp io/point_reader.cpp io/point_writer.cpp io/poses.cpp
              io/usual_names.cpp search/on_cpu.cpp
  LIBRARIES hwy::hwy TBB::tbb ${crs_libraries})

set(headrace_cuda_joins pairs=neighbours render=neighbours tiles=io)
headrace_add_shipped_plugin(points DOMAINS image points table
  SOURCES change/change.cpp change/cut_fill.cpp ${filter_sources} io/copc/hierarchy.cpp io/laz/cuda/decoder.cpp io/load.cpp
          neighbours/coordinates.cpp neighbours/neighbours.cpp neighbours/octree.cpp neighbours/raycast.cpp
          pairs/on_gpu.cpp pairs/pair_distances.cpp ${registration_sources}
          render/colour_scale.cpp render/overview.cpp render/painting.cpp render/plan.cpp render/project.cpp
          render/section.cpp render/site.cpp tables/from_table.cpp tables/to_table.cpp tiles/write_tile.cpp
  CPU_SOURCES change/write_change.cpp ${format_sources} io/copc/copc_writer.cpp io/npy_reader.cpp io/read.cpp
              io/read_coordinates.cpp io/record_stream.cpp io/write.cpp neighbours/write_neighbours.cpp
              pairs/on_cpu.cpp pairs/write_pairs.cpp registration/write_transform.cpp
              render/viewpoints.cpp render/views_json.cpp render/write_drawing.cpp render/write_report.cpp
              render/write_views.cpp tiles/extent.cpp tiles/point_spool.cpp tiles/project_page.cpp
              tiles/spool_cache.cpp tiles/tile_reading.cpp tiles/write_project.cpp
  CPU_LIBRARIES hwy::hwy PkgConfig::lzf Threads::Threads TBB::tbb headrace_laz)
