# Defines lib::blas, which is OpenBLAS with LAPACKE.

find_path(OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas-pthread openblas REQUIRED)
find_path(LAPACKE_INCLUDE_DIR lapacke.h HINTS ${OPENBLAS_INCLUDE_DIR} REQUIRED)
set(blas_headers ${OPENBLAS_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR})

if(KFOLD_SHARED_BLAS)
  find_library(OPENBLAS_SHARED openblas REQUIRED)
  # Where LAPACKE is no library of its own, it is part of OpenBLAS.
  find_library(LAPACKE_SHARED NAMES lapacke openblas REQUIRED)
  provide_library(blas HEADERS ${blas_headers} LINK ${LAPACKE_SHARED} ${OPENBLAS_SHARED})
  return()
endif()

# A private, single-threaded OpenBLAS cannot be swapped for the host's, or change the host's threads.
if(WIN32)
  # From packaging/windows_blas. With the buffers of util/blas.c, any thread may call it.
  find_library(OPENBLAS_ARCHIVE libopenblas.a REQUIRED)
else()
  # It must be the pthread build: the serial one is not safe to call from several threads.
  find_library(OPENBLAS_ARCHIVE NAMES openblas-pthread/libopenblas.a libopenblasp.a REQUIRED)
endif()
find_library(LAPACKE_ARCHIVE liblapacke.a REQUIRED)
provide_library(blas HEADERS ${blas_headers} LINK ${LAPACKE_ARCHIVE} ${OPENBLAS_ARCHIVE})

# util/blas.c has what takes the place of these.
foreach(name blas_memory_alloc blas_memory_free blas_thread_init gotoblas_dynamic_quit)
  target_link_options(lib::blas INTERFACE LINKER:--wrap=${name})
endforeach()
# A program that uses little of kfold_core needs that file too.
target_link_options(lib::blas INTERFACE LINKER:--undefined=blas_init)

# Nearly all of OpenBLAS is a table of kernels for each of many processors. Giving a table's name to
# another table keeps the linker from taking it out of the archive.
function(keep_kernel kept)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" INSTEAD_OF)
  foreach(dropped IN LISTS given_INSTEAD_OF)
    target_link_options(lib::blas INTERFACE LINKER:--defsym=gotoblas_${dropped}=gotoblas_${kept})
  endforeach()
endfunction()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # util/blas.c chooses among these.
  target_link_options(lib::blas INTERFACE LINKER:--wrap=getenv)
  keep_kernel(PRESCOTT INSTEAD_OF
    ATOM BARCELONA BOBCAT BULLDOZER CORE2 DUNNINGTON EXCAVATOR NANO NEHALEM OPTERON OPTERON_SSE3
    PENRYN PILEDRIVER SANDYBRIDGE STEAMROLLER)
  keep_kernel(HASWELL INSTEAD_OF ZEN)
  keep_kernel(SKYLAKEX INSTEAD_OF COOPERLAKE)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  keep_kernel(ARMV8 INSTEAD_OF
    CORTEXA53 CORTEXA55 CORTEXA57 CORTEXA72 CORTEXA73 EMAG8180 FALKOR NEOVERSEN1 NEOVERSEN2
    NEOVERSEV1 THUNDERX THUNDERX2T99 THUNDERX3T110 TSV110)
endif()

if(WIN32)
  install_notice(openblas ${KFOLD_FETCHED}/sources/openblas/LICENSE)
  install_notice(lapack ${KFOLD_FETCHED}/sources/lapack/LICENSE)
else()
  # Debian keeps a package's notices in share/doc, beside its headers' folder.
  foreach(package libopenblas-pthread-dev liblapacke-dev)
    install_notice(${package} ${LAPACKE_INCLUDE_DIR}/../share/doc/${package}/copyright)
  endforeach()
endif()
