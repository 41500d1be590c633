# The suites that any device runs, and those for a real GPU, on the stand-in for libcuda. Tests of what kernels
# compute are left out, as the stand-in runs no PTX.

function(add_test_on_stand_in name)
    nadir_add_test(Nvidia.OnStandIn.${name} COMMAND ${ARGN}
        ENVIRONMENT NADIR_BACKENDS=set:nvidia CUDA_VISIBLE_DEVICES=unset:
                    "LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:stand_in_cuda>")
    set_tests_properties(Nvidia.OnStandIn.${name} PROPERTIES TIMEOUT 120
        FAIL_REGULAR_EXPRESSION "there is no NVIDIA GPU;PASSED  . 0 tests")
endfunction()

foreach(suite Api Copy CounterEvent Event Free ImmediateList ImportEnding ImportedMemory IntelExtensions Ipc LongLife Memory Module Process Queue RandomGraphs
              Security StartUp VirtualMemory)
    add_test_on_stand_in(${suite} blackbox_tests --gtest_filter=${suite}.*)
endforeach()
foreach(suites BareHandle Fabric Mpich OneCcl DestroyedList FreedMemory Graph Mutable QueueWaits SharedKernel)
    add_test_on_stand_in(${suites} blackbox_tests --gtest_filter=${suites}*)
endforeach()
add_test_on_stand_in(Kernel blackbox_tests --gtest_filter=Kernel.RunsEachWorkItem*:Kernel.Suggests*)
add_test_on_stand_in(Modules language_tests --gtest_filter=Source.HasALog*:IntelBinary.Without*:KernelBinary.IsWhat*)
add_test_on_stand_in(Images image_tests
    --gtest_filter=ImageCopies.*:ImageCreation.*:ImageViews.Reach*:ImagePlacement.Copies*)
# The stand-in for NVML does not see the kernels.
add_test_on_stand_in(Sysman blackbox_tests --gtest_filter=Sysman.*-*.SeesKernelsAsActivity)
add_test_on_stand_in(OnGpu nvidia_gpu_tests --gtest_filter=-*.RoundsQuotients*)

# When it intercepts, as it does with several drivers, this loader calls zeDriverGet from inside zesInit. After
# a zeInit, the driver cannot tell that from the application's own call, so the test with both is left out.
if(loader_1.33.1)
    nadir_add_test(Nvidia.Discovery.UnderAnInterceptingLoader COMMAND nvidia_stand_in_tests
        --gtest_filter=Discovery.*-*.SysmanDoesNotStartCuda
        ENVIRONMENT "LD_LIBRARY_PATH=path_list_prepend:${loader_1.33.1}" ZE_ENABLE_LOADER_INTERCEPT=set:1)
endif()

foreach(sample zello_world zello_copy zello_immediate zello_events zello_timestamps zello_ipc)
    add_test_on_stand_in(${sample} ${sample})
endforeach()
