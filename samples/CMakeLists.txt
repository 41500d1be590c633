add_library(zello_common INTERFACE)
target_include_directories(zello_common INTERFACE .)
target_link_libraries(zello_common INTERFACE level_zero_loader ${CMAKE_DL_LIBS})

add_custom_target(samples)
nadir_add_spirv(samples samples samples.cl)
nadir_add_spirv(samples resize resize.cl)
nadir_add_spirv(samples samples_with_lines samples.cl -gline-tables-only)
foreach(sample IN LISTS NADIR_SAMPLES ITEMS zello_metrics zello_ip_sampling)
    add_executable(${sample} ${sample}.cpp)
    target_link_libraries(${sample} PRIVATE zello_common)
    add_dependencies(${sample} nadir samples_spirv)
    add_dependencies(samples ${sample})
    nadir_add_test(Sample.${sample} COMMAND ${sample} -v)
    nadir_add_test(Sample.${sample}_synchronous COMMAND ${sample} -s)
    set_tests_properties(Sample.${sample} Sample.${sample}_synchronous PROPERTIES LABELS device)
endforeach()
add_dependencies(zello_image resize_spirv)
add_dependencies(zello_ip_sampling samples_with_lines_spirv)
# Where the machine forbids metrics, or the device lacks the group.
set_tests_properties(Sample.zello_metrics Sample.zello_metrics_synchronous Sample.zello_ip_sampling
    Sample.zello_ip_sampling_synchronous PROPERTIES SKIP_REGULAR_EXPRESSION "${NADIR_METRICS_UNAVAILABLE}")
nadir_add_test(Sample.zello_subdevices_nested COMMAND zello_subdevices -v ENVIRONMENT NADIR_HOST_PARTITION=set:2x2)

find_package(MPI COMPONENTS C)
if(MPI_C_FOUND)
    add_executable(mpi_heat mpi_heat.cpp)
    target_link_libraries(mpi_heat PRIVATE zello_common MPI::MPI_C)
    target_compile_definitions(mpi_heat PRIVATE OMPI_SKIP_MPICXX)
    add_dependencies(mpi_heat nadir samples_spirv)
    add_dependencies(samples mpi_heat)
    nadir_add_test(Sample.mpi_heat
        COMMAND "${MPIEXEC_EXECUTABLE}" -n 4 --bind-to none --oversubscribe --allow-run-as-root --mca btl self,vader
                $<TARGET_FILE:mpi_heat> -v
        ENVIRONMENT NADIR_HOST_PARTITION=set:2x2)
endif()
