// i915's objects: buffers, address spaces and contexts. They are checked and accounted for, and nothing runs.
#include "drivers/queries.h"

#include <fmt/format.h>

#include <i915_drm.h>

namespace nadir::emulator {
namespace {

class I915Client : public Client {
public:
    using Client::Client;

private:
    struct Context {
        /// By I915_CONTEXT_PARAM_*.
        std::map<std::uint64_t, std::uint64_t> parameters{{I915_CONTEXT_PARAM_NO_ERROR_CAPTURE, 0},
                                                          {I915_CONTEXT_PARAM_BANNABLE, 1},
                                                          {I915_CONTEXT_PARAM_RECOVERABLE, 1},
                                                          {I915_CONTEXT_PARAM_PRIORITY, 0},
                                                          {I915_CONTEXT_PARAM_PERSISTENCE, 1}};
    };
    struct AddressSpace {};

    Reply driverIoctl(Ioctl &call) override {
        const Caller &caller = call.caller;
        switch (call.number) {
        case DRM_I915_GETPARAM:
            i915GetParameter(*this, call);
            return 0;
        case DRM_I915_QUERY:
            i915Query(*this, call);
            return 0;
        case DRM_I915_REG_READ:
            return readRegister(call.argument<drm_i915_reg_read>());
        case DRM_I915_GEM_CREATE: {
            auto &request = call.argument<drm_i915_gem_create>();
            request.handle = createBuffer(request.size, 0);
            return 0;
        }
        case DRM_I915_GEM_CREATE_EXT:
            return createPlacedBuffer(caller, call.argument<drm_i915_gem_create_ext>());
        case DRM_I915_GEM_USERPTR:
            return wrapUserMemory(caller, call.argument<drm_i915_gem_userptr>());
        case DRM_I915_GEM_MMAP_GTT:
            return mapOffset(call.argument<drm_i915_gem_mmap_offset>());
        case DRM_I915_GEM_WAIT:
            require(call.argument<drm_i915_gem_wait>().flags == 0);
            objects.at(call.argument<drm_i915_gem_wait>().bo_handle);
            return 0;
        case DRM_I915_GEM_BUSY:
            objects.at(call.argument<drm_i915_gem_busy>().handle);
            call.argument<drm_i915_gem_busy>().busy = 0;
            return 0;
        case DRM_I915_GEM_SET_DOMAIN:
            require(!card.gpu().discrete(), ENODEV);
            objects.at(call.argument<drm_i915_gem_set_domain>().handle);
            return 0;
        case DRM_I915_GEM_THROTTLE:
            return binding->wedged ? -EIO : 0;
        case DRM_I915_GEM_VM_CREATE:
        case DRM_I915_GEM_VM_DESTROY: {
            auto &request = call.argument<drm_i915_gem_vm_control>();
            require(zero(request.flags, request.extensions));
            if (call.number == DRM_I915_GEM_VM_CREATE)
                request.vm_id = addressSpaces_.add({});
            else
                addressSpaces_.remove(request.vm_id);
            return 0;
        }
        case DRM_I915_GEM_CONTEXT_CREATE:
            return createContext(caller, call.argument<drm_i915_gem_context_create_ext>());
        case DRM_I915_GEM_CONTEXT_DESTROY:
            require(call.argument<drm_i915_gem_context_destroy>().pad == 0);
            contexts_.remove(call.argument<drm_i915_gem_context_destroy>().ctx_id);
            return 0;
        case DRM_I915_GEM_CONTEXT_GETPARAM:
            return getParameter(call.argument<drm_i915_gem_context_param>());
        case DRM_I915_GEM_CONTEXT_SETPARAM: {
            const auto &request = call.argument<drm_i915_gem_context_param>();
            setParameter(caller, context(request.ctx_id), request);
            return 0;
        }
        case DRM_I915_GET_RESET_STATS: {
            auto &request = call.argument<drm_i915_reset_stats>();
            require(zero(request.flags, request.pad));
            context(request.ctx_id);
            request = {.ctx_id = request.ctx_id};
            return 0;
        }
        case DRM_I915_GEM_EXECBUFFER2:
            return binding->wedged ? -EIO : -EOPNOTSUPP;
        case DRM_I915_PERF_OPEN:
            return -ENODEV;
        default:
            return call.number <= DRM_I915_GEM_CREATE_EXT ? -EOPNOTSUPP : -EINVAL;
        }
    }

    std::string driverFdinfo() override {
        constexpr std::array names{"render", "copy", "video", "video-enhance", "compute"};
        std::string text = memoryLines("system0", usage->bytes[0], true);
        if (card.gpu().discrete())
            text += memoryLines("local0", usage->bytes[1], true);
        text += memoryLines(card.gpu().discrete() ? "stolen-local0" : "stolen-system0", 0, true);
        const std::vector<Engine> engines = card.engines();
        for (const EngineClass type : {render, copy, video, videoEnhance, compute}) {
            const auto capacity = std::ranges::count(engines, type, &Engine::type);
            if (capacity > 0)
                text += fmt::format("drm-engine-{}:\t{:.0f} ns\n", names[type], usage->busyNs[type]);
            if (capacity > 1)
                text += fmt::format("drm-engine-capacity-{}:\t{}\n", names[type], capacity);
        }
        return text;
    }

    /// Only the render engine's timestamp may be read.
    Reply readRegister(drm_i915_reg_read &request) {
        constexpr std::uint64_t timestampRegister = 0x2358;
        require((request.offset & ~std::uint64_t{I915_REG_READ_8B_WA}) == timestampRegister);
        card.wake("ioctl REG_READ");
        request.val = card.timestamp();
        return 0;
    }

    /// Rounds the size up to the region's pages.
    std::uint32_t createBuffer(__u64 &size, unsigned region) {
        const std::uint64_t page = region ? card.gpu().vramPageSize() : 4096;
        size = (size + page - 1) / page * page;
        require(size != 0);
        if (region)
            card.wake("ioctl GEM_CREATE_EXT");
        return createObject({.size = size, .region = region});
    }

    Reply createPlacedBuffer(const Caller &caller, drm_i915_gem_create_ext &request) {
        require(!(request.flags & ~I915_GEM_CREATE_EXT_FLAG_NEEDS_CPU_ACCESS));
        std::vector<unsigned> regions;
        forEachExtension(caller, request.extensions, [&](std::uint32_t name, std::uint64_t address) {
            require(name <= I915_GEM_CREATE_EXT_SET_PAT);
            if (name != I915_GEM_CREATE_EXT_MEMORY_REGIONS)
                return require(name == I915_GEM_CREATE_EXT_SET_PAT && card.gpu().version >= 1270, ENODEV);
            const auto list = caller.read<drm_i915_gem_create_ext_memory_regions>(address);
            require(list.pad == 0 && list.num_regions > 0 && list.num_regions <= 2 && regions.empty());
            for (const auto &each :
                 caller.readArray<drm_i915_gem_memory_class_instance>(list.regions, list.num_regions)) {
                require(each.memory_class <= (card.gpu().discrete() ? 1 : 0) && each.memory_instance == 0);
                require(std::ranges::count(regions, each.memory_class) == 0);
                regions.push_back(each.memory_class);
            }
        });
        require(!request.flags || regions.size() == 2);
        request.handle = createBuffer(request.size, regions.empty() ? 0 : regions.front());
        return 0;
    }

    Reply wrapUserMemory(const Caller &caller, drm_i915_gem_userptr &request) {
        require(
            !(request.flags & ~(I915_USERPTR_READ_ONLY | I915_USERPTR_UNSYNCHRONIZED | I915_USERPTR_PROBE)));
        require(request.user_size != 0 && (request.user_ptr | request.user_size) % 4096 == 0);
        require(!(request.flags & (I915_USERPTR_UNSYNCHRONIZED | I915_USERPTR_READ_ONLY)), ENODEV);
        for (std::uint64_t at = 0; (request.flags & I915_USERPTR_PROBE) && at < request.user_size; at += 4096)
            caller.read<char>(request.user_ptr + at);
        request.handle = createObject({.size = request.user_size, .userAddress = request.user_ptr});
        return 0;
    }

    Reply mapOffset(drm_i915_gem_mmap_offset &request) {
        require(request.extensions == 0 && request.flags <= I915_MMAP_OFFSET_FIXED);
        const BufferObject &object = objects.at(request.handle);
        require(!object.userAddress && (request.flags == I915_MMAP_OFFSET_FIXED) == card.gpu().discrete(),
                ENODEV);
        request.offset = object.fileOffset;
        return 0;
    }

    Context &context(std::uint32_t id) { return id ? contexts_.at(id) : defaultContext_; }

    Reply createContext(const Caller &caller, drm_i915_gem_context_create_ext &request) {
        require(!(request.flags & I915_CONTEXT_CREATE_FLAGS_UNKNOWN));
        require(!binding->wedged, EIO);
        Context created;
        if (request.flags & I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS)
            forEachExtension(caller, request.extensions, [&](std::uint32_t name, std::uint64_t address) {
                require(name == I915_CONTEXT_CREATE_EXT_SETPARAM);
                const auto parameter = caller.read<drm_i915_gem_context_create_ext_setparam>(address).param;
                require(parameter.ctx_id == 0);
                setParameter(caller, created, parameter);
            });
        request.ctx_id = contexts_.add(std::move(created));
        return 0;
    }

    Reply getParameter(drm_i915_gem_context_param &request) {
        const Context &of = context(request.ctx_id);
        if (request.param == I915_CONTEXT_PARAM_GTT_SIZE) {
            request.value = std::uint64_t{1} << 48;
        } else if (request.param == I915_CONTEXT_PARAM_VM) {
            request.value = addressSpaces_.add({});
        } else {
            require(of.parameters.contains(request.param));
            request.value = of.parameters.at(request.param);
        }
        request.size = 0;
        return 0;
    }

    void checkEngines(const Caller &caller, const drm_i915_gem_context_param &request) const {
        constexpr size_t header = sizeof(std::uint64_t);
        constexpr size_t entry = sizeof(i915_engine_class_instance);
        require(request.size >= header && request.size % entry == 0);
        const size_t count = (request.size - header) / entry;
        require(count <= I915_EXEC_RING_MASK + 1);
        for (const auto &each : caller.readArray<i915_engine_class_instance>(request.value + header, count)) {
            const bool placeholder = each.engine_class == UINT16_MAX && each.engine_instance == UINT16_MAX;
            require(placeholder || std::ranges::any_of(card.engines(),
                                                       [&](const Engine &engine) {
                                                           return engine.type == each.engine_class &&
                                                                  engine.instance == each.engine_instance;
                                                       }),
                    ENOENT);
        }
    }

    void setParameter(const Caller &caller, Context &of, const drm_i915_gem_context_param &request) {
        const auto value = static_cast<std::int64_t>(request.value);
        switch (request.param) {
        case I915_CONTEXT_PARAM_ENGINES:
            return checkEngines(caller, request);
        case I915_CONTEXT_PARAM_VM:
            require(request.size == 0);
            addressSpaces_.at(request.value);
            return;
        case I915_CONTEXT_PARAM_LOW_LATENCY:
            return;
        case I915_CONTEXT_PARAM_SSEU:
            throw Errno{ENODEV};
        case I915_CONTEXT_PARAM_PROTECTED_CONTENT:
            return require(value == 0, ENODEV);
        case I915_CONTEXT_PARAM_PRIORITY:
            require(request.size == 0);
            require(value >= I915_CONTEXT_MIN_USER_PRIORITY && value <= I915_CONTEXT_MAX_USER_PRIORITY);
            require(value <= I915_CONTEXT_DEFAULT_PRIORITY || caller.privileged(), EPERM);
            of.parameters[request.param] = request.value;
            return;
        default:
            require(request.size == 0 && of.parameters.contains(request.param));
            require(request.param != I915_CONTEXT_PARAM_BANNABLE || value || caller.privileged(), EPERM);
            of.parameters[request.param] = value != 0;
        }
    }

    Context defaultContext_;
    Handles<Context> contexts_;
    Handles<AddressSpace> addressSpaces_;
};

} // namespace

std::shared_ptr<Client> openI915Client(Machine &machine, Card &card, bool render) {
    return std::make_shared<I915Client>(machine, card, render);
}

} // namespace nadir::emulator
