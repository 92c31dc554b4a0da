# What `cmake --install` and `cpack` deliver. The installed tree works under any prefix.

set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where libosmia.so goes, under the prefix")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS osmia)
install(TARGETS osmia_shared EXPORT Osmia INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY api/include/osmia TYPE INCLUDE)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/osmia USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(PROGRAMS tools/fetch_regions.py DESTINATION ${CMAKE_INSTALL_DATADIR}/osmia/tools)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/osmia)

file(RELATIVE_PATH program_from_launchers ${CMAKE_INSTALL_FULL_LIBEXECDIR}/osmia ${CMAKE_INSTALL_FULL_BINDIR}/osmia)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/installed_launchers)
foreach(launcher ${OSMIA_LAUNCHERS})
  file(CREATE_LINK ${program_from_launchers} ${PROJECT_BINARY_DIR}/installed_launchers/${launcher} SYMBOLIC)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/installed_launchers/ DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/osmia)

# The library has no public dependency, so the exported target is all that find_package(Osmia) needs.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Osmia)
install(EXPORT Osmia NAMESPACE Osmia:: FILE OsmiaConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(OsmiaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/OsmiaConfigVersion.cmake DESTINATION ${package_folder})

set(summary "Embedded columnar SQL engine for Hive and Spark SQL")
file(RELATIVE_PATH headers_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/osmia.pc.in osmia.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/osmia.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Osmia developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${summary})
set(CPACK_PACKAGE_DESCRIPTION "The osmia program, the C++ library with its headers, the manual and the examples.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# These are loaded on first use.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcurl4, libmariadb3, libssl3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS default-jre-headless)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)  # CPack would ask dpkg, which other distributions lack.
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()

# tools/packaging/bundle.py reads the list, and gives the package its libraries and their notices.
get_property(compiled_in GLOBAL PROPERTY OSMIA_COMPILED_IN)
list(JOIN compiled_in "\n" compiled_in)
file(WRITE ${PROJECT_BINARY_DIR}/compiled_in.txt "${compiled_in}\n")
set(CPACK_OSMIA_BUILD ${PROJECT_BINARY_DIR})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/BundleDeb.cmake)
include(CPack)
