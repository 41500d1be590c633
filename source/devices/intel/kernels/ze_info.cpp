#include "devices/intel/kernels/ze_info.h"

#include "compiler/elf.h"
#include "devices/intel/kernels/yaml.h"

#include <bit>
#include <map>
#include <set>

namespace nadir::intel::kernels {
namespace {

using compiler::liesWithin;
using compiler::malformed;

using backend::Parameter;

constexpr uint32_t lastArgument = 4095;
constexpr uint32_t mostArgumentBlockBytes = 1 << 20;
constexpr uint32_t lastTableEntry = 239;
constexpr uint32_t lastSampler = 255;

/// Of a scalar type as OpenCL C or C++ spells it. A structure's name may end in "_t" too.
bool namesInteger(std::string_view type) {
    if (type.starts_with("unsigned "))
        type.remove_prefix(type.find(' ') + 1);
    else if (type.starts_with('u'))
        type.remove_prefix(1);
    // It has no destructor, as an exit handler may still load modules.
    static constexpr auto names =
        std::to_array<std::string_view>({"char", "short", "int", "long", "long long", "int8_t", "int16_t",
                                         "int32_t", "int64_t", "size_t", "ptrdiff_t", "intptr_t"});
    return std::ranges::count(names, type) != 0;
}

struct ImplicitKind {
    std::string_view name;
    uint32_t from, size;
};

constexpr auto implicitKinds = std::to_array<ImplicitKind>({
    {"local_size", offsetof(Implicit, groupSize), 12},
    {"enqueued_local_size", offsetof(Implicit, groupSize), 12},
    {"group_count", offsetof(Implicit, groupCount), 12},
    {"global_id_offset", offsetof(Implicit, globalOffset), 12},
    {"global_size", offsetof(Implicit, globalSize), 12},
    {"work_dimensions", offsetof(Implicit, dimensions), 4},
    {"const_base", offsetof(Implicit, constants), 8},
    {"global_base", offsetof(Implicit, variables), 8},
    {"private_base_stateless", offsetof(Implicit, privateMemory), 8},
    {"printf_buffer", offsetof(Implicit, printBuffer), 8},
    {"assert_buffer", offsetof(Implicit, assertBuffer), 8},
    {"sync_buffer", offsetof(Implicit, syncBuffer), 8},
    {"implicit_arg_buffer", offsetof(Implicit, block), 8},
});

/// The names in .ze_info, in the order of the enumerations.
constexpr auto imageTypeNames = std::to_array<std::string_view>(
    {"image_1d", "image_1d_array", "image_2d", "image_2d_array", "image_3d", "image_buffer"});
constexpr auto imageAccessNames = std::to_array<std::string_view>({"readonly", "writeonly", "readwrite"});
constexpr auto imageFactNames = std::to_array<std::string_view>(
    {"image_width", "image_height", "image_depth", "image_array_size", "image_channel_data_type",
     "image_channel_order", "image_num_samples", "image_num_mip_levels"});
constexpr auto samplerFactNames =
    std::to_array<std::string_view>({"sampler_address", "sampler_normalized", "sampler_snap_wa"});
constexpr auto addressModeNames =
    std::to_array<std::string_view>({"none", "repeat", "clamp_edge", "clamp_border", "mirror"});
constexpr auto filterModeNames = std::to_array<std::string_view>({"nearest", "linear"});

template <class Value>
std::optional<Value> named(std::span<const std::string_view> names, std::string_view name) {
    const auto found = std::ranges::find(names, name);
    return found != names.end() ? std::optional(static_cast<Value>(found - names.begin())) : std::nullopt;
}

Needs readNeeds(const Yaml &environment, const Facts &facts) {
    return {environment["barrier_count"].number(facts.core().barriers),
            environment["has_printf_calls"].isTrue(), environment["require_assert_buffer"].isTrue(),
            environment["require_sync_buffer"].isTrue()};
}

/// `used` is 0 where the compiler does not say.
uint32_t registersFor(uint32_t used, const CommandLayout &layout) {
    if (layout.hasVariableRegisters && used != 0 && used <= 192)
        return roundUp(used, 32);
    return used <= 128 ? 128 : 256;
}

backend::Extent readExtent(const Yaml &node, uint32_t most, backend::Extent absent = {}) {
    if (!node)
        return absent;
    if (node.children.size() != 3)
        malformed(".ze_info: {} has {} elements, not 3", node.key, node.children.size());
    return {node.children[0].number(most), node.children[1].number(most), node.children[2].number(most)};
}

/// In the order in which the host device gives them. The compiler adds a walk order to every kernel.
std::string spellAttributes(const Yaml &attributes) {
    std::string spelled;
    for (const char *name :
         {"reqd_work_group_size", "work_group_size_hint", "vec_type_hint", "intel_reqd_sub_group_size"}) {
        const Yaml &attribute = attributes[name];
        if (!attribute)
            continue;
        std::string values = attribute.value;
        for (const Yaml &element : attribute.children)
            values += (values.empty() ? "" : ",") + element.value;
        spelled += text("{}{}({})", spelled.empty() ? "" : " ", name, values);
    }
    return spelled;
}

class KernelReader {
public:
    KernelReader(const Yaml &node, const Facts &facts, backend::KernelInfo &info, Kernel &kernel)
        : node_(node), environment_(node["execution_env"]), facts_(facts), info_(info), kernel_(kernel) {}

    void read(const Yaml *declared, uint32_t blockVersion) {
        info_.name = node_["name"].value;
        readEnvironment();
        readThreadMemory();
        readLocalIds();
        readParameters(declared);
        readBindingTable();
        readInlineSamplers();
        for (const Yaml &entry : node_["payload_arguments"].children)
            if (!readImageEntry(entry))
                readPayloadEntry(entry);
        std::ranges::copy(bindlessSamplers_, std::back_inserter(kernel_.samplers));
        for (Surface &surface : kernel_.surfaces)
            if (const auto found = offsetsTo_.find(surface.from);
                surface.of == Surface::Of::Argument && found != offsetsTo_.end())
                surface.offsetTo = found->second;
        if (kernel_.surfaces.size() > lastTableEntry + 1)
            refuse(text("more than {} surfaces", lastTableEntry + 1));

        if (kernel_.samplers.size() > lastSampler + 1)
            refuse(text("more than {} samplers", lastSampler + 1));
        kernel_.usesImages |= !kernel_.images.empty() || !kernel_.samplers.empty();
        if (kernel_.usesImages && !facts_.core().hasSampler)
            refuse("images or samplers");

        kernel_.payloadBytes = roundUp(kernel_.payloadBytes, 32);
        const uint32_t inlined = environment_["inline_data_payload_size"].number(UINT32_MAX);
        if (inlined != 0 && (inlined != inlineBytes || isMedia()))
            refuse(text("{} bytes of inline data", inlined));
        kernel_.inlinedBytes = std::min(inlined, kernel_.payloadBytes);
        if (isMedia())
            checkMediaPayload();
        kernel_.takesBlock |= environment_["require_iab"].isTrue();
        kernel_.blockVersion = blockVersion;
        if (blockVersion > 1 && (kernel_.takesBlock || kernel_.callsFunctions))
            refuse(text("version {} of the implicit arguments", blockVersion));
    }

private:
    [[noreturn]] void refuse(std::string_view feature) const {
        fail(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, "kernel {} uses {}, which Nadir does not support on {}",
             quote(info_.name), feature, facts_.name);
    }

    bool isMedia() const { return facts_.layout().hasMediaPipeline; }

    /// The hardware loads all of it into registers, behind r0 and the local ids.
    void checkMediaPayload() const {
        const uint32_t registerBytes = facts_.core().registerBytes;
        const uint32_t idBytes =
            std::max(kernel_.localIds * roundUp(2 * kernel_.lanes, registerBytes), registerBytes);
        if (registerBytes + idBytes + kernel_.payloadBytes > kernel_.registers * registerBytes)
            refuse(text("a payload of {} bytes", kernel_.payloadBytes));
        if (kernel_.prologueBytes != 0)
            refuse("a prologue that loads its payload");
        if (kernel_.surfaces.size() != kernel_.boundSurfaces)
            refuse("bindless buffers");
    }

    void readEnvironment() {
        kernel_.lanes = environment_["simd_size"].number(32);
        if (kernel_.lanes != 1 &&
            (!std::has_single_bit(kernel_.lanes) || kernel_.lanes < facts_.generation.simdWidth))
            malformed("kernel {} has {} lanes", quote(info_.name), kernel_.lanes);
        kernel_.registers =
            registersFor(environment_["grf_count"].number(isMedia() ? 128 : 256), facts_.layout());
        kernel_.hasManyRegisters = kernel_.registers > 128 && !facts_.layout().hasVariableRegisters;
        kernel_.usesMatrixUnits = environment_["has_dpas"].isTrue();
        kernel_.mustRunUnfused = environment_["require_disable_eufusion"].isTrue();
        kernel_.forbidsThreadPreemption = environment_["disable_mid_thread_preemption"].isTrue();
        kernel_.callsFunctions = environment_["has_stack_calls"].isTrue();
        kernel_.callsThroughPointers = environment_["has_indirect_calls"].isTrue();
        kernel_.prologueBytes = environment_["offset_to_skip_per_thread_data_load"].number(UINT16_MAX);
        if (kernel_.prologueBytes % 64 != 0)
            malformed("the prologue of kernel {} does not end on a cache line", quote(info_.name));
        kernel_.needs = readNeeds(environment_, facts_);
        if (kernel_.usesMatrixUnits && !facts_.hasMatrixUnits)
            refuse("matrix instructions");
        if (environment_["has_rtcalls"].isTrue())
            refuse("ray tracing");
        const bool readsHandles = environment_["has_bindless_image_read"].isTrue();
        kernel_.usesImages = readsHandles || environment_["has_sample"].isTrue();

        const Yaml &attributes = node_["user_attributes"];
        const uint32_t threads =
            std::min(facts_.core().threads, facts_.generation.threadsPerSubSlice(kernel_.registers));
        info_.maxGroupSize = std::min(facts_.generation.maxGroupSize, threads * kernel_.lanes);
        info_.subGroupSize = kernel_.lanes;
        info_.requiredSubGroupSize = attributes["intel_reqd_sub_group_size"].number(32);
        info_.requiredGroupSize = readExtent(environment_["required_work_group_size"], UINT32_MAX);
        info_.followsPointers = readsHandles || kernel_.callsFunctions || kernel_.callsThroughPointers ||
                                environment_["indirect_stateless_count"].number(UINT32_MAX) != 0 ||
                                static_cast<bool>(node_["experimental_properties"]);
        info_.attributes = spellAttributes(attributes);
        // Core refuses a launch with more than the device has.
        info_.localBytes = environment_["slm_size"].number(INT32_MAX);
        if (environment_["slm_alloc_mode"].number(1) == 0)
            kernel_.localBias = roundUp(info_.localBytes, backend::localArgumentAlignment);
        if (attributes["intel_reqd_workgroup_walk_order"]) {
            const backend::Extent linear = kernel_.walkOrder;
            kernel_.walkOrder = readExtent(environment_["work_group_walk_order_dimensions"], 2, linear);
            if (!std::ranges::is_permutation(kernel_.walkOrder, linear))
                malformed("the walk order of kernel {} lacks a dimension", quote(info_.name));
        }
    }

    void readThreadMemory() {
        for (const Yaml &buffer : node_["per_thread_memory_buffers"].children) {
            const std::string &type = buffer["type"].value;
            if (type == "scratch") {
                const uint32_t size = buffer["size"].number(facts_.core().mostScratchBytes);
                kernel_.scratchBytes[buffer["slot"].number(isMedia() ? 0 : 1)] =
                    std::bit_ceil(std::max(size, facts_.core().leastScratchBytes));
            } else if (type == "global") {
                const uint32_t copies = buffer["is_simt_thread"].isTrue() ? kernel_.lanes : 1;
                kernel_.privateBytes = buffer["size"].number(INT32_MAX / copies) * copies;
            } else {
                refuse(text("per-thread memory of type {}", quote(type)));
            }
        }
        // Of a hardware thread, as Intel's driver gives them: programs tune themselves by these.
        info_.privateBytes = std::max(kernel_.privateBytes, environment_["private_size"].number(UINT32_MAX));
        info_.spillBytes = environment_["spill_size"].number(UINT32_MAX);
    }

    void readLocalIds() {
        for (const Yaml &entry : node_["per_thread_payload_arguments"].children) {
            const std::string &type = entry["arg_type"].value;
            const uint32_t size = entry["size"].number(UINT16_MAX);
            if (size == 0)
                continue;
            if (type != (kernel_.lanes == 1 ? "packed_local_ids" : "local_id"))
                refuse(text("the per-thread argument {} with {} lanes", quote(type), kernel_.lanes));
            kernel_.localIds =
                size / (kernel_.lanes == 1 ? 2 : roundUp(2 * kernel_.lanes, facts_.core().registerBytes));
            if (kernel_.localIds == 0 || kernel_.localIds > 3 || entry["offset"].number(UINT32_MAX) != 0)
                malformed("kernel {} has {} bytes of local ids", quote(info_.name), size);
        }
    }

    Parameter &parameterAt(const Yaml &index) {
        if (!index)
            malformed("an argument of kernel {} has no index", quote(info_.name));
        const uint32_t position = index.number(lastArgument);
        if (position >= info_.parameters.size())
            info_.parameters.resize(position + 1, {.anySize = true});
        return info_.parameters[position];
    }

    template <class Value>
    Value require(std::span<const std::string_view> names, const Yaml &node, std::string_view what) const {
        const std::optional value = named<Value>(names, node.value);
        if (!value)
            refuse(text("{} {}", what, quote(node.value)));
        return *value;
    }

    Parameter readImage(const Yaml &entry) {
        const auto type = require<uint8_t>(imageTypeNames, entry["image_type"], "images of type");
        const auto access =
            require<ImageAccess>(imageAccessNames, entry["access_type"], "images with the access");
        kernel_.images.push_back({entry["arg_index"].number(lastArgument), access});
        return {.kind = Parameter::Kind::Image,
                .size = sizeof(uint64_t),
                .imageType = type,
                .isWritten = access != ImageAccess::Read};
    }

    Parameter readSampler(const Yaml &entry) const {
        if (const Yaml &type = entry["sampler_type"]; type && type.value != "texture")
            refuse(text("samplers of type {}", quote(type.value)));
        return {.kind = Parameter::Kind::Sampler, .size = sizeof(uint64_t)};
    }

    /// The payload leaves out what the code never reads, so only the declarations have every size.
    void readParameters(const Yaml *declared) {
        constexpr Parameter pointer{.kind = Parameter::Kind::Pointer, .size = sizeof(uint64_t)};
        constexpr Parameter local{.kind = Parameter::Kind::Local, .size = sizeof(uint32_t)};
        if (declared != nullptr) {
            for (const Yaml &declaration : (*declared)["args_info"].children) {
                Parameter &parameter = parameterAt(declaration["index"]);
                const std::string &space = declaration["address_qualifier"].value;
                const std::string_view type = declaration["type_name"].value;
                const size_t end = type.rfind(';');
                if (space == "__local")
                    parameter = local;
                else if (space == "__global" || space == "__constant")
                    parameter = pointer;
                else if (const auto size = parseNumber<uint16_t>(type.substr(end + 1)); size.value_or(0) != 0)
                    parameter = {.size = *size, .isInteger = namesInteger(type.substr(0, end))};
            }
        }
        for (const Yaml &entry : node_["payload_arguments"].children) {
            const std::string &type = entry["arg_type"].value;
            const std::string &space = entry["addrspace"].value;
            if (type == "arg_bypointer" && (space == "image" || space == "sampler")) {
                parameterAt(entry["arg_index"]) = space == "image" ? readImage(entry) : readSampler(entry);
            } else if (type == "arg_byvalue") {
                Parameter &parameter = parameterAt(entry["arg_index"]);
                const uint32_t end =
                    entry["source_offset"].number(UINT16_MAX) + entry["size"].number(mostPayloadBytes);
                if (end > parameter.size)
                    parameter = {.size = end, .anySize = true};
            } else if (type == "arg_bypointer" || type == "buffer_address" || type == "buffer_offset") {
                parameterAt(entry["arg_index"]) = entry["addrmode"].value == "slm" ? local : pointer;
            }
        }
        for (const ImageArgument &image : kernel_.images)
            if (info_.parameters[image.parameter].kind != Parameter::Kind::Image)
                malformed("argument {} of kernel {} is of two kinds", image.parameter, quote(info_.name));
        for (Parameter &parameter : info_.parameters) {
            parameter.offset = info_.argumentBytes;
            info_.argumentBytes += roundUp(std::max(parameter.size, 1U), 8);
        }
        if (info_.argumentBytes > mostArgumentBlockBytes)
            refuse(text("{} bytes of arguments", info_.argumentBytes));
    }

    /// Where `size` bytes of an argument are in the argument block.
    uint32_t sourceOf(const Yaml &entry, uint32_t size) const {
        const uint32_t index = entry["arg_index"].number(lastArgument);
        const uint32_t within = entry["source_offset"].number(UINT16_MAX);
        if (index >= info_.parameters.size() || !liesWithin(within, size, info_.parameters[index].size))
            malformed("kernel {} takes {} bytes from argument {}, which does not have them",
                      quote(info_.name), size, index);
        return info_.parameters[index].offset + within;
    }

    bool isOfKind(const Yaml &entry, Parameter::Kind kind) const {
        const uint32_t index = entry["arg_index"].number(lastArgument);
        return entry["arg_index"] && index < info_.parameters.size() && info_.parameters[index].kind == kind;
    }

    /// Makes room in the payload.
    uint32_t placeOf(const Yaml &entry, uint32_t size) {
        const uint32_t stated = std::max(size, entry["size"].number(mostPayloadBytes));
        const uint32_t offset = entry["offset"].number(mostPayloadBytes - stated);
        kernel_.payloadBytes = std::max(kernel_.payloadBytes, offset + stated);
        return offset;
    }

    void bind(const Yaml &entry, const Surface &surface) {
        const uint32_t index = entry["bti_value"].number(lastTableEntry);
        kernel_.boundSurfaces = std::max(kernel_.boundSurfaces, index + 1);
        kernel_.surfaces.resize(kernel_.boundSurfaces);
        kernel_.surfaces[index] = surface;
    }

    static Surface::Of dataOf(const std::string &type) {
        if (type == "const_base")
            return Surface::Of::Constants;
        return type == "global_base" ? Surface::Of::Variables : Surface::Of::Nothing;
    }

    void readBindingTable() {
        for (const Yaml &entry : node_["binding_table_indices"].children)
            bind(entry, isOfKind(entry, Parameter::Kind::Image)
                            ? Surface{Surface::Of::Image, entry["arg_index"].number(lastArgument)}
                            : Surface{Surface::Of::Argument, sourceOf(entry, sizeof(uint64_t))});
        for (const Yaml &entry : node_["payload_arguments"].children)
            if (entry["bti_value"] && entry["bti_value"].value != "-1")
                bind(entry, {dataOf(entry["arg_type"].value)});
    }

    SamplerEntry &samplerAt(const Yaml &entry) {
        const uint32_t index = entry["sampler_index"].number(lastSampler);
        if (index >= kernel_.samplers.size())
            kernel_.samplers.resize(index + 1);
        return kernel_.samplers[index];
    }

    void readInlineSamplers() {
        for (const Yaml &entry : node_["inline_samplers"].children)
            samplerAt(entry).constant = {
                require<ze_sampler_address_mode_t>(addressModeNames, entry["addrmode"], "the address mode"),
                require<ze_sampler_filter_mode_t>(filterModeNames, entry["filtermode"], "the filter"),
                entry["normalized"].isTrue()};
    }

    /// Returns false unless it is an image, a sampler or a fact of one. A handle that is never read has no
    /// size.
    bool readImageEntry(const Yaml &entry) {
        const std::string &type = entry["arg_type"].value;
        const bool isImage = isOfKind(entry, Parameter::Kind::Image);
        const bool isSampler = isOfKind(entry, Parameter::Kind::Sampler);
        const bool isBindless = entry["addrmode"].value == "bindless";
        const bool takesHandle = isBindless && entry["size"].number(mostPayloadBytes) != 0;
        if (takesHandle && (isImage || isSampler || type == "inline_sampler") &&
            !facts_.generation.hasBindlessImages())
            refuse("bindless images or samplers");
        if (const auto fact = named<ImageFact>(imageFactNames, type); fact && isImage) {
            kernel_.imageFacts.push_back({*fact, entry["arg_index"].number(lastArgument), placeOf(entry, 4)});
        } else if (const auto trait = named<SamplerFact>(samplerFactNames, type); trait && isSampler) {
            kernel_.samplerFacts.push_back({*trait, sourceOf(entry, 4), placeOf(entry, 4)});
        } else if (type == "inline_sampler") {
            if (takesHandle)
                samplerAt(entry).handleTo = placeOf(entry, 4);
        } else if (type == "arg_bypointer" && isImage) {
            if (takesHandle)
                kernel_.arguments.push_back({sourceOf(entry, 4), placeOf(entry, 4), 4});
        } else if (type == "arg_bypointer" && isSampler) {
            if (takesHandle)
                bindlessSamplers_.push_back({.from = sourceOf(entry, 4), .handleTo = placeOf(entry, 4)});
            else if (!isBindless)
                samplerAt(entry).from = sourceOf(entry, 4);
        } else {
            return false;
        }
        return true;
    }

    void readPayloadEntry(const Yaml &entry) {
        const std::string &type = entry["arg_type"].value;
        const std::string &mode = entry["addrmode"].value;
        const uint32_t size = entry["size"].number(mostPayloadBytes);
        const auto *implicit = std::ranges::find(implicitKinds, type, &ImplicitKind::name);
        const bool isPointer = type == "arg_bypointer";
        if (mode == "bindless" && (isPointer || dataOf(type) != Surface::Of::Nothing)) {
            kernel_.surfaces.push_back({.of = isPointer ? Surface::Of::Argument : dataOf(type),
                                        .from = isPointer ? sourceOf(entry, sizeof(uint64_t)) : 0,
                                        .handleTo = placeOf(entry, 4)});
        } else if (isPointer && mode == "slm") {
            kernel_.localArguments.push_back({sourceOf(entry, 4), placeOf(entry, 4), 4});
        } else if (type == "arg_byvalue" || type == "buffer_address" || (isPointer && mode == "stateless")) {
            kernel_.arguments.push_back({sourceOf(entry, size), placeOf(entry, size), size});
        } else if (type == "buffer_offset") {
            offsetsTo_[sourceOf(entry, sizeof(uint64_t))] = placeOf(entry, 4);
        } else if (implicit != implicitKinds.end()) {
            if (size > implicit->size)
                malformed("{} of kernel {} has {} bytes", type, quote(info_.name), size);
            if (size != 0)
                kernel_.implicit.push_back({implicit->from, placeOf(entry, size), size});
            kernel_.needs.add({0, type == "printf_buffer", type == "assert_buffer", type == "sync_buffer"});
            kernel_.takesBlock |= type == "implicit_arg_buffer";
        } else if (!isPointer || mode != "stateful") {
            refuse(isPointer ? text("the addressing mode {}", quote(mode))
                             : text("the implicit argument {}", quote(type)));
        }
    }

    const Yaml &node_;
    const Yaml &environment_;
    const Facts &facts_;
    backend::KernelInfo &info_;
    Kernel &kernel_;
    /// By the pointer's place in the argument block.
    std::map<uint32_t, uint32_t> offsetsTo_;
    /// Arguments that go behind those with an index.
    std::vector<SamplerEntry> bindlessSamplers_;
};

} // namespace

ZeInfo readZeInfo(std::string_view document, const Facts &facts, uint32_t blockVersion) {
    const Yaml root = Yaml::parse(document);
    if (const Yaml &version = root["version"]; version && !version.value.starts_with("1."))
        malformed(".ze_info has version {}; Nadir reads version 1", quote(version.value));
    if (!root["required_libs"].children.empty())
        fail(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY,
             "the module needs libraries of Intel's driver, which Nadir does not have");

    std::map<std::string_view, const Yaml *> declarations;
    for (const Yaml &declared : root["kernels_misc_info"].children)
        declarations[declared["name"].value] = &declared;

    ZeInfo info;
    std::set<std::string_view> names;
    size_t parameters = 0;
    for (const Yaml &node : root["kernels"].children) {
        const std::string &name = node["name"].value;
        if (!names.insert(name).second)
            malformed("it has two kernels named {}", quote(name));
        if (const Yaml &reason = node["user_attributes"]["invalid_kernel"]) {
            info.warnings += text("warning: kernel {} is left out, as its compiler marked it {}\n",
                                  quote(name), quote(reason.value));
        } else if (name != functionsHolder) {
            KernelReader(node, facts, info.descriptions.emplace_back(), info.kernels.emplace_back())
                .read(declarations[name], blockVersion);
            parameters += info.descriptions.back().parameters.size();
            if (parameters > lastArgument + document.size() / 4)
                malformed("its kernels have far more arguments than it describes");
        }
    }
    for (const Yaml &function : root["functions"].children)
        info.ofFunctions.add(readNeeds(function["execution_env"], facts));
    for (const Yaml &alias : root["global_host_access_table"].children)
        info.aliases.push_back({alias["device_name"].value, alias["host_name"].value});
    return info;
}

} // namespace nadir::intel::kernels
