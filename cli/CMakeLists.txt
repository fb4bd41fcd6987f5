add_subdirectory(local)

pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)

file(GLOB sources CONFIGURE_DEPENDS *.cpp shell/*.cpp verify/*.cpp)
add_executable(domino ${sources})
target_link_libraries(domino PRIVATE
  domino_monitor domino_local nlohmann_json::nlohmann_json ICU::uc PkgConfig::EDIT PkgConfig::TOML Threads::Threads)
domino_allocator(domino)
# Nothing here runs per row of a stream, so it is optimised less, to build sooner.
target_compile_options(domino PRIVATE -O1)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS DOMINO_VERSION="${PROJECT_VERSION}")
