#include "opencl/features.h"

#include <algorithm>

namespace nadir::opencl {
namespace {

constexpr std::string_view commonExtensions =
    "cl_khr_icd cl_khr_il_program cl_khr_create_command_queue cl_khr_device_uuid cl_khr_extended_versioning "
    "cl_khr_priority_hints cl_khr_suggested_local_work_size cl_khr_byte_addressable_store "
    "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
    "cl_khr_local_int32_extended_atomics cl_ext_float_atomics cl_khr_extended_bit_ops "
    "cl_khr_spirv_linkonce_odr cl_khr_spirv_no_integer_wrap_decoration "
    "cl_khr_subgroup_ballot cl_khr_subgroup_clustered_reduce cl_khr_subgroup_extended_types "
    "cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_rotate "
    "cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative "
    "cl_intel_subgroups cl_intel_subgroups_char cl_intel_subgroups_short cl_intel_subgroups_long "
    "cl_intel_subgroup_local_block_io cl_intel_required_subgroup_size cl_intel_unified_shared_memory";

constexpr std::string_view commonFeatures =
    "__opencl_c_int64 __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst "
    "__opencl_c_atomic_scope_device __opencl_c_atomic_scope_all_devices __opencl_c_generic_address_space "
    "__opencl_c_program_scope_global_variables __opencl_c_subgroups "
    "__opencl_c_work_group_collective_functions "
    "__opencl_c_integer_dot_product_input_4x8bit __opencl_c_integer_dot_product_input_4x8bit_packed";

/// Front ends define these unasked. cl_khr_subgroups would promise that sub-groups make progress
/// independently.
constexpr std::string_view assumedMacros =
    "cl_khr_subgroups cl_khr_kernel_clock cl_khr_work_group_uniform_arithmetic cl_khr_srgb_image_writes "
    "cl_khr_expect_assume __opencl_c_kernel_clock_scope_device __opencl_c_kernel_clock_scope_work_group "
    "__opencl_c_kernel_clock_scope_sub_group __opencl_c_ext_fp16_global_atomic_add "
    "__opencl_c_ext_fp16_local_atomic_add";

void add(std::vector<cl_name_version> &list, std::string_view names, cl_version version,
         bool isPresent = true) {
    for (const std::string_view name : split(isPresent ? names : "", " "))
        list.push_back(nameVersion(name, version));
}

bool hasModuleFlag(const DeviceFacts &facts, ze_device_module_flags_t flag) {
    return (facts.module.flags & flag) != 0;
}

} // namespace

cl_name_version nameVersion(std::string_view name, cl_version version) {
    cl_name_version result{version, {}};
    copyText(result.name, name);
    return result;
}

bool hasName(std::span<const cl_name_version> list, std::string_view name) {
    return std::ranges::any_of(list, [&](const cl_name_version &item) { return item.name == name; });
}

std::string namesOf(std::span<const cl_name_version> list) {
    std::string names;
    for (const cl_name_version &item : list)
        names.append(names.empty() ? "" : " ").append(item.name);
    return names;
}

std::vector<cl_name_version> extensionsOf(const DeviceFacts &facts) {
    constexpr cl_version first = CL_MAKE_VERSION(1, 0, 0);
    std::vector<cl_name_version> list;
    add(list, commonExtensions, first);
    add(list, "cl_khr_integer_dot_product", CL_MAKE_VERSION(2, 0, 0));
    add(list, "cl_khr_fp16", first, hasModuleFlag(facts, ZE_DEVICE_MODULE_FLAG_FP16));
    add(list, "cl_khr_fp64", first, hasModuleFlag(facts, ZE_DEVICE_MODULE_FLAG_FP64));
    add(list, "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics", first,
        hasModuleFlag(facts, ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS));
    add(list, "cl_khr_3d_image_writes", first, facts.hasImages());
    add(list, "cl_khr_pci_bus_info", first, facts.pci.has_value());
    return list;
}

std::vector<cl_name_version> languageFeaturesOf(const DeviceFacts &facts) {
    std::vector<cl_name_version> list;
    add(list, commonFeatures, openClVersion);
    add(list, "__opencl_c_fp64", openClVersion, hasModuleFlag(facts, ZE_DEVICE_MODULE_FLAG_FP64));
    add(list, "__opencl_c_images __opencl_c_read_write_images __opencl_c_3d_image_writes", openClVersion,
        facts.hasImages());
    const ze_float_atomic_ext_properties_t &atomics = facts.floatAtomics;
    for (const auto &[bits, flags] :
         {std::pair(16, atomics.fp16Flags), {32, atomics.fp32Flags}, {64, atomics.fp64Flags}}) {
        const auto addAtomics = [&, bits = bits, flags = flags](const char *operations, uint32_t global,
                                                                uint32_t local) {
            add(list, text("__opencl_c_ext_fp{}_global_atomic_{}", bits, operations), openClVersion,
                (flags & global) != 0);
            add(list, text("__opencl_c_ext_fp{}_local_atomic_{}", bits, operations), openClVersion,
                (flags & local) != 0);
        };
        // For the wider types, these are in the language itself.
        if (bits == 16)
            addAtomics("load_store", ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE,
                       ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE);
        addAtomics("add", ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD, ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD);
        addAtomics("min_max", ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX,
                   ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX);
    }
    return list;
}

std::string featureFlagsFor(const DeviceFacts &facts, std::string_view standard) {
    std::string flags;
    for (const std::string_view name : split(assumedMacros, " "))
        flags += text("-U{} ", name);
    std::vector<cl_name_version> macros = extensionsOf(facts);
    if (!standard.empty() && !standard.starts_with("-cl-std=CL1"))
        std::ranges::copy(languageFeaturesOf(facts), std::back_inserter(macros));
    for (const cl_name_version &macro : macros)
        flags += text("-D{} ", macro.name);
    return flags;
}

} // namespace nadir::opencl
