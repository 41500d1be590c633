# The samples under each loader that scripts/setup has fetched, in each of its modes. The loaders that have
# every function run the API tests too.

add_executable(loader_probe loader_probe.cpp)
target_link_libraries(loader_probe PRIVATE zello_common)

set(plain "")
set(intercept ZE_ENABLE_LOADER_INTERCEPT=set:1)
set(validation ZE_ENABLE_VALIDATION_LAYER=set:1 ZE_ENABLE_PARAMETER_VALIDATION=set:1)
set(api_tests "Api.*:Memory.*:Copy.*:Queue.*:Event.*:ImmediateList.*:Kernel.*:Sysman.*:StartUp.*")

foreach(version 1.8.12 1.9.9 1.29.0 1.33.1)
    find_path(loader_${version} libze_loader.so.1 PATHS "${NADIR_DEPS}/loader-${version}"
              PATH_SUFFIXES lib usr/lib/x86_64-linux-gnu NO_DEFAULT_PATH)
    if(NOT loader_${version})
        message(STATUS "Loader ${version} is not under ${NADIR_DEPS}: its tests are left out")
        continue()
    endif()
    foreach(mode plain intercept validation)
        set(prefix Loader.${version}.${mode})
        set(environment "LD_LIBRARY_PATH=path_list_prepend:${loader_${version}}" ${${mode}})
        set(libraries libze_loader.so)
        set(filter ${api_tests})
        if(mode STREQUAL "validation")
            list(APPEND libraries libze_validation_layer.so)
            # The layer refuses bad calls itself, even those that the driver forgives, and has no description to give.
            string(APPEND filter "-*Refuses*:*.TakesAnyAlignment*:*.EndsAFillWith*")
        endif()
        nadir_add_test(${prefix}.is_in_use COMMAND loader_probe "${loader_${version}}" ${libraries} ENVIRONMENT ${environment})
        foreach(sample IN LISTS NADIR_SAMPLES)
            nadir_add_test(${prefix}.${sample} COMMAND ${sample} ENVIRONMENT ${environment})
        endforeach()
        if(version VERSION_GREATER_EQUAL 1.29)
            nadir_add_test(${prefix}.api COMMAND blackbox_tests --gtest_filter=${filter} ENVIRONMENT ${environment})
        endif()
    endforeach()
endforeach()
