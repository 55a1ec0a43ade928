# What the target `package` makes: an archive, and from the system's libraries a .deb too.

if(WIN32)
  set(CPACK_GENERATOR ZIP)
elseif(KFOLD_FETCHED)
  set(CPACK_GENERATOR TGZ)
else()
  set(CPACK_GENERATOR DEB TGZ)
endif()
string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} system)
string(REPLACE aarch64 arm64 system ${system})
string(REPLACE amd64 x86_64 system ${system})
set(CPACK_PACKAGE_FILE_NAME kfold-${PROJECT_VERSION}-${system})
set(CPACK_PACKAGE_CONTACT ${KFOLD_PACKAGER})
set(CPACK_STRIP_FILES ON)
# Without this, the package's folders would follow the packager's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "A loadable SQLite extension whose functions fit, tune and score
models on tables, and a shell that imports CSV files and plots the results.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps sees the C functions that are called, but not the SQL that needs 3.37.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libsqlite3-0 (>= 3.37)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS sqlite3)
include(CPack)
