cmake_minimum_required(VERSION 3.22)
project(mcpconf VERSION 0.4.0 LANGUAGES C
        DESCRIPTION "one MCP config for every client, resolved for each session")

option(MCPCONF_WERROR "Treat warnings as errors" OFF)
option(MCPCONF_TESTS "Build the tests and the benchmark" OFF)
set(MCPCONF_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CORE_LIBRARIES REQUIRED IMPORTED_TARGET jansson>=2.14 yaml-0.1>=0.2.5 libmd>=1.0.4)
# Only its headers: core/http/curl.c loads the library when it is needed.
pkg_check_modules(CURL REQUIRED libcurl>=7.87)
pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3>=3.12)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 FUSE_USE_VERSION=312
                        MCPCONF_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wno-format-nonliteral
                    -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wno-missing-field-initializers
                    -fstack-protector-strong -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
add_link_options(-Wl,-z,relro,-z,now)
if(MCPCONF_WERROR)
  add_compile_options(-Werror)
endif()
if(MCPCONF_SANITIZE)
  add_compile_options(-fsanitize=${MCPCONF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MCPCONF_SANITIZE})
elseif(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()

# The network code is a library of its own, so that the daemon cannot come to depend on it.
file(GLOB REMOTE_SOURCES CONFIGURE_DEPENDS core/http/*.c core/oauth/*.c core/relay/*.c)
file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS core/*.c)
list(REMOVE_ITEM CORE_SOURCES ${REMOTE_SOURCES})
add_library(mcpconf_core STATIC ${CORE_SOURCES})
target_link_libraries(mcpconf_core PUBLIC PkgConfig::CORE_LIBRARIES)
if(MCPCONF_SANITIZE MATCHES address)
  target_compile_definitions(mcpconf_core PRIVATE ARENA_BLOCK_BYTES=0)
endif()

file(GLOB FS_SOURCES CONFIGURE_DEPENDS fs/*.c)
add_library(mcpconf_fs STATIC ${FS_SOURCES})
target_link_libraries(mcpconf_fs PUBLIC mcpconf_core PkgConfig::FUSE Threads::Threads)

add_library(mcpconf_remote STATIC ${REMOTE_SOURCES})
target_include_directories(mcpconf_remote SYSTEM PUBLIC ${CURL_INCLUDE_DIRS})
target_link_libraries(mcpconf_remote PUBLIC mcpconf_core ${CMAKE_DL_LIBS})

file(GLOB_RECURSE CLI_SOURCES CONFIGURE_DEPENDS cli/*.c)
add_executable(mcpconf ${CLI_SOURCES})
target_link_libraries(mcpconf PRIVATE mcpconf_fs mcpconf_remote)

include(mount-scripts/cmake/generate.cmake)
include(mount-scripts/cmake/install.cmake)
if(MCPCONF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
