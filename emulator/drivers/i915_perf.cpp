// i915's OA streams.
#include "drivers/oa_stream.h"
#include "drivers/observation.h"

#include <i915_drm.h>

namespace nadir::emulator {
namespace {

class I915OaStream final : public OaStream {
public:
    using OaStream::OaStream;

    std::string read(const Caller &caller, std::uint64_t, size_t size) override {
        require(enabled_, EIO);
        beginRead();
        const auto recordOf = [](std::uint32_t type, const std::string &body) {
            constexpr size_t headerBytes = sizeof(drm_i915_perf_record_header);
            return bytesOf(drm_i915_perf_record_header{
                       type, 0, static_cast<std::uint16_t>(headerBytes + body.size())}) +
                   body;
        };
        const size_t recordBytes = sizeof(drm_i915_perf_record_header) + settings_.format.bytes;
        require(size >= recordBytes || (!overflowed_ && available() == 0), ENOSPC);
        std::string bytes;
        if (overflowed_) {
            // The kernel starts the unit over.
            bytes = recordOf(DRM_I915_PERF_RECORD_OA_BUFFER_LOST, "");
            setEnabled(false);
            setEnabled(true);
        }
        while (available() != 0 && bytes.size() + recordBytes <= size)
            bytes += recordOf(DRM_I915_PERF_RECORD_SAMPLE, take());
        return endRead(caller, std::move(bytes));
    }

    Reply ioctl(const Caller &caller) override {
        if (caller.integer(1) == I915_PERF_IOCTL_CONFIG)
            return static_cast<std::int64_t>(configure(caller.arguments[2], EINVAL));
        require(caller.integer(1) == I915_PERF_IOCTL_ENABLE || caller.integer(1) == I915_PERF_IOCTL_DISABLE);
        setEnabled(caller.integer(1) == I915_PERF_IOCTL_ENABLE);
        return 0;
    }
};

Reply openPerf(Client &client, const Caller &caller, const drm_i915_perf_open_param &request) {
    const Gpu &gpu = client.card.gpu();
    require(!(request.flags &
              ~(I915_PERF_FLAG_FD_CLOEXEC | I915_PERF_FLAG_FD_NONBLOCK | I915_PERF_FLAG_DISABLED)));
    require(request.num_properties != 0 && request.num_properties < DRM_I915_PERF_PROP_MAX);
    OaStream::Settings settings{.enabled = !(request.flags & I915_PERF_FLAG_DISABLED)};
    for (const auto &[property, value] :
         caller.readArray<std::array<std::uint64_t, 2>>(request.properties_ptr, request.num_properties)) {
        switch (property) {
        case DRM_I915_PERF_PROP_SAMPLE_OA:
            settings.samples = value != 0;
            break;
        case DRM_I915_PERF_PROP_OA_METRICS_SET:
            settings.configuration = value;
            break;
        case DRM_I915_PERF_PROP_OA_FORMAT:
            require(value == (gpu.version >= 1255 ? I915_OA_FORMAT_A24u40_A14u32_B8_C8
                                                  : I915_OA_FORMAT_A32u40_A4u32_B8_C8));
            settings.format = {256, false,
                               gpu.version >= 1255 ? OaFormat::Body::a24u40 : OaFormat::Body::a32u40};
            break;
        case DRM_I915_PERF_PROP_OA_EXPONENT: {
            require(value <= 31);
            const Node *limit = client.machine.tree.find("/proc/sys/dev/i915/oa_max_sample_rate");
            const std::uint64_t rate = std::uint64_t{timestampHz} * gpu.oaClockMultiple() >> (value + 1);
            require(caller.privileged() || (limit && rate <= parseNumber(limit->text)), EACCES);
            settings.exponent = value;
            break;
        }
        case DRM_I915_PERF_PROP_POLL_OA_PERIOD:
            require(value >= 100'000);
            break;
        case DRM_I915_PERF_PROP_OA_ENGINE_CLASS:
            require(value == render || value == compute);
            break;
        default:
            // Streams of one context are not emulated.
            require(property == DRM_I915_PERF_PROP_OA_ENGINE_INSTANCE,
                    property < DRM_I915_PERF_PROP_MAX ? EOPNOTSUPP : EINVAL);
        }
    }
    requireObserver(client, caller);
    require(settings.samples && settings.format.bytes != 0);
    return OaStream::open(client.machine, std::make_shared<I915OaStream>(client.card, settings), "i915_perf",
                          (request.flags & I915_PERF_FLAG_FD_CLOEXEC ? O_CLOEXEC : 0) |
                              (request.flags & I915_PERF_FLAG_FD_NONBLOCK ? O_NONBLOCK : 0));
}

} // namespace

Reply i915Perf(Client &client, Ioctl &call) {
    if (call.number == DRM_I915_PERF_OPEN)
        return openPerf(client, call.caller, call.argument<drm_i915_perf_open_param>());
    requireObserver(client, call.caller);
    if (call.number == DRM_I915_PERF_REMOVE_CONFIG) {
        removeOaConfiguration(client, call.argument<std::uint64_t>());
        return 0;
    }
    const auto &request = call.argument<drm_i915_perf_oa_config>();
    return static_cast<std::int64_t>(
        addOaConfiguration(client, call.caller, {request.uuid, sizeof request.uuid},
                           {{request.mux_regs_ptr, request.n_mux_regs, OaWrites::multiplexers},
                            {request.boolean_regs_ptr, request.n_boolean_regs, OaWrites::counters},
                            {request.flex_regs_ptr, request.n_flex_regs, OaWrites::flexible}}));
}

} // namespace nadir::emulator
