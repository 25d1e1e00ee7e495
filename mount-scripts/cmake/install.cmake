install(TARGETS mcpconf DESTINATION bin)
install(FILES mount-scripts/completions/mcpconf.bash
        DESTINATION share/bash-completion/completions RENAME mcpconf)
install(FILES mount-scripts/completions/mcpconf.fish DESTINATION share/fish/vendor_completions.d)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/mcpconf)
install(FILES LICENSE DESTINATION share/doc/mcpconf RENAME copyright)
install(DIRECTORY docs DESTINATION share/doc/mcpconf
        FILES_MATCHING PATTERN *.md PATTERN man EXCLUDE PATTERN example EXCLUDE)

set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
set(CPACK_GENERATOR DEB)
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The mcpconf project <mcpconf@example.org>"
    CACHE STRING "The package's maintainer; the default address is a placeholder")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
# libcurl is loaded at run time, so dpkg-shlibdeps cannot find it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "fuse3, libcurl4, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libsecret-tools)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bubblewrap, pass, xdg-utils")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Keeps one list of Model Context Protocol servers for Claude Code, Codex,
Gemini CLI, VS Code and other clients, with no token in any client's files.
The folder that a client works in decides which secrets and OAuth logins its
servers get. A FUSE filesystem shows each session's resolved config.

Each optional package adds one thing. libsecret-tools keeps secrets in the
desktop's keyring, and pass keeps them under GnuPG. xdg-utils opens the browser
for a login. bubblewrap runs a client in a sandbox that sees only its own
session. sops and the 1Password CLI are used where installed.")

configure_file(mount-scripts/cmake/install_for_prefix.cmake.in install_for_prefix.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/install_for_prefix.cmake)

include(CPack)
