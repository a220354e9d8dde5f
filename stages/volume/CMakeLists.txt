find_package(BZip2 REQUIRED)
find_package(hwy REQUIRED)
find_package(PNG REQUIRED)
find_package(TBB REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
find_library(nifti_library nifti2 REQUIRED)
find_path(nifti_include nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
include_directories(SYSTEM ${nifti_include})

# Highway includes this file once for each instruction set.
set_source_files_properties(filters/gaussian_cpu.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

headrace_add_domain(volume SOURCES types/convert_slab.cpp
  CPU_SOURCES formats/open_volume.cpp formats/volume_reader.cpp formats/volume_writer.cpp
              types/convert_on_host.cpp types/voxel_types.cpp
  LIBRARIES TBB::tbb)

set(headrace_cuda_joins top=filters arithmetic=filters types=filters geometry=segmentation)
headrace_add_shipped_plugin(volume DOMAINS image table volume
  SOURCES arithmetic/arithmetic.cpp slices.cpp statistics.cpp filters/filter_stages.cpp filters/gaussian_gpu.cpp filters/median.cpp
          geometry/crop.cpp geometry/new_grid.cpp geometry/regrid.cpp geometry/resample.cpp
          segmentation/collected_mask.cpp segmentation/components.cpp segmentation/label_runs.cpp segmentation/mask.cpp
          segmentation/measure_labels.cpp segmentation/morphology.cpp types/cast.cpp
  CPU_SOURCES read.cpp write.cpp write_slices.cpp write_statistics.cpp filters/gaussian_cpu.cpp segmentation/otsu.cpp
              formats/axis_order.cpp formats/byte_stream.cpp formats/data_file.cpp formats/metaimage.cpp formats/nifti.cpp
              formats/npy.cpp formats/nrrd.cpp formats/streamed_reader.cpp formats/stacks/png.cpp formats/stacks/tiff.cpp
              formats/writing/block_writer.cpp formats/writing/metaimage_header.cpp formats/writing/nifti_header.cpp
              formats/writing/nrrd_header.cpp formats/writing/streamed_writer.cpp
  CPU_LIBRARIES BZip2::BZip2 hwy::hwy PkgConfig::isal PNG::PNG TIFF::TIFF ZLIB::ZLIB ${nifti_library})
