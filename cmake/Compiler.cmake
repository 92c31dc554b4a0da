# Language level, warnings and optimisation, for every target of the project.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Inside a project that has chosen no build type, the engine is still optimised.
add_compile_options("$<$<CONFIG:>:-O2;-DNDEBUG>")

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# Spark's integers wrap, and its doubles round after every operation.
add_compile_options(-fwrapv -ffp-contract=off -fno-math-errno)
# Loops that only move values treat them as plain words of the same width.
add_compile_options(-fno-strict-aliasing)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 raises these three falsely inside its own standard library.
  add_compile_options(-Wno-maybe-uninitialized -Wno-restrict -Wno-stringop-overflow)
  # In a unity build it takes every source file for a header.
  add_compile_options(-Wno-subobject-linkage)
else()
  # The stable sort of libstdc++ 12 calls a function that the same library marks as deprecated.
  add_compile_options(-Wno-deprecated-declarations)
endif()

if(OSMIA_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(-fsanitize=${OSMIA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${OSMIA_SANITIZE})
endif()
