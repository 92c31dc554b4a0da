# CPack runs this between staging the files and packing them.

execute_process(
  COMMAND python3 -B ${CMAKE_CURRENT_LIST_DIR}/../tools/packaging/bundle.py ${CPACK_OSMIA_BUILD}
          ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}
  OUTPUT_VARIABLE needed OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${needed}, tzdata")
