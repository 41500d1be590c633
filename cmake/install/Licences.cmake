# The licence of everything of others' that is in the installed tree, or linked into a part of it.

install(FILES LICENSE DESTINATION ${NADIR_DOCS} RENAME copyright)

function(nadir_install_licence name path)
    if(NOT EXISTS "${path}")
        message(WARNING "The installed tree will lack the licence of ${name}: there is no ${path}")
        return()
    endif()
    file(REAL_PATH "${path}" file)
    install(FILES "${file}" DESTINATION ${NADIR_DOCS}/licences RENAME ${name})
endfunction()

# conda keeps a package's licence in its cache, and notes where.
function(nadir_install_conda_licence name environment package file)
    file(GLOB record "${NADIR_DEPS}/${environment}/conda-meta/${package}-[0-9]*.json")
    set(folder "${NADIR_DEPS}/${environment}")
    if(record)
        file(READ "${record}" facts)
        string(JSON folder GET "${facts}" extracted_package_dir)
    endif()
    nadir_install_licence(${name} "${folder}/info/licenses/${file}")
endfunction()

foreach(package libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev
        libcereal-dev libclang-common-19-dev libclc-19 libcli11-dev libdrm-dev libfmt-dev libncurses-dev libpugixml-dev
        libxxhash-dev libyaml-dev llvm-19-dev nlohmann-json3-dev spirv-headers)
    string(REGEX REPLACE "-dev$" "" name ${package})
    nadir_install_licence(${name} /usr/share/doc/${package}/copyright)
endforeach()
nadir_install_licence(level-zero "${NADIR_LEVEL_ZERO_INCLUDE}/../share/doc/libze-dev/copyright")
nadir_install_conda_licence(spirv-llvm-translator translator llvm-spirv-19 LICENSE.TXT)
nadir_install_conda_licence(spirv-tools translator spirv-tools LICENSE)
if(NADIR_LIBDEVICE)
    nadir_install_conda_licence(libdevice nvidia cuda-nvvm-tools nvvm/LICENSE)
endif()
