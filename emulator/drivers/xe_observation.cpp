// DRM_XE_OBSERVATION, and its OA streams.
#include "drivers/oa_stream.h"
#include "drivers/observation.h"
#include "drivers/queries.h"
#include "drivers/xe_client.h"

#include <sys/syscall.h>

#include <bit>

namespace nadir::emulator {
namespace {

using Properties = std::map<std::uint32_t, std::uint64_t>;

Properties readProperties(const Caller &caller, std::uint64_t address, std::uint32_t highest) {
    Properties properties;
    require(address != 0, EFAULT);
    forEachExtension(caller, address, [&](std::uint32_t name, std::uint64_t extension) {
        const auto setting = caller.read<drm_xe_ext_set_property>(extension);
        require(name == 0 && setting.property != 0 && setting.property <= highest && setting.pad == 0);
        properties[setting.property] = setting.value;
    });
    return properties;
}

OaFormat xeFormat(const Gpu &gpu, std::uint64_t code) {
    using enum OaFormat::Body;
    const auto is = [&](std::uint64_t type, std::uint64_t select, std::uint64_t size = 0,
                        std::uint64_t bc = 0) {
        return (code & 0xffffffff) == (type | select << 8 | size << 16 | bc << 24);
    };
    if (gpu.version < 2000) {
        require(is(DRM_XE_OA_FMT_TYPE_OAG, 5) || (gpu.version >= 1255 && is(DRM_XE_OA_FMT_TYPE_OAR, 5)));
        return {256, false, gpu.version >= 1255 && is(DRM_XE_OA_FMT_TYPE_OAG, 5) ? a24u40 : a32u40};
    }
    constexpr std::uint64_t pec = DRM_XE_OA_FMT_TYPE_PEC;
    if (is(pec, 1, 1) || is(pec, 1, 1, 1))
        return {is(pec, 1, 1) ? size_t{576} : 640, true, pec64};
    if (is(pec, 5) || is(pec, 6))
        return {192, true};
    require(is(pec, 1) || is(pec, 3, 1) || is(pec, 4, 1) || is(pec, 5, 1) || is(pec, 6, 1));
    return {320, true};
}

bool isMapped(const Caller &caller, std::uint64_t address) try {
    caller.read<char>(address);
    return true;
} catch (const Errno &) {
    return false;
}

class XeOaStream final : public OaStream {
public:
    using OaStream::OaStream;

    std::string read(const Caller &caller, std::uint64_t, size_t size) override {
        require(settings_.samples);
        beginRead();
        if (blocks(caller)) {
            require(settings_.exponent.has_value());
            if (available() < settings_.wakeAt)
                throw NothingYet{};
        }
        status_ = std::exchange(overflowed_, false) ? DRM_XE_OASTATUS_BUFFER_OVERFLOW : 0;
        require(status_ == 0, EIO);
        require(available() == 0 || size >= settings_.format.bytes, ENOSPC);
        size_t count = std::min(available(), size / settings_.format.bytes);
        // The kernel copies report by report, and a fault only ends the read early.
        while (count != 0 && caller.call == SYS_read &&
               !isMapped(caller, caller.arguments[1] + count * settings_.format.bytes - 1))
            require(--count != 0, EFAULT);
        std::string bytes;
        for (; count != 0; --count)
            bytes += take();
        return endRead(caller, std::move(bytes));
    }

    Reply ioctl(const Caller &caller) override {
        const std::uint64_t argument = caller.arguments[2];
        switch (static_cast<std::uint32_t>(caller.arguments[1])) {
        case DRM_XE_OBSERVATION_IOCTL_ENABLE:
        case DRM_XE_OBSERVATION_IOCTL_DISABLE:
            setEnabled(caller.integer(1) == DRM_XE_OBSERVATION_IOCTL_ENABLE);
            return 0;
        case DRM_XE_OBSERVATION_IOCTL_CONFIG: {
            Properties properties = readProperties(caller, argument, DRM_XE_OA_PROPERTY_WAIT_NUM_REPORTS);
            const std::uint64_t id = properties[DRM_XE_OA_PROPERTY_OA_METRIC_SET];
            require(properties.size() == 1);
            return static_cast<std::int64_t>(configure(id, ENODEV));
        }
        case DRM_XE_OBSERVATION_IOCTL_STATUS:
            caller.write(argument, drm_xe_oa_stream_status{.oa_status = status_});
            return 0;
        case DRM_XE_OBSERVATION_IOCTL_INFO:
            caller.write(argument, drm_xe_oa_stream_info{.oa_buf_size = settings_.bufferBytes});
            return 0;
        default:
            return -EINVAL;
        }
    }

private:
    std::uint64_t status_ = 0;
};

} // namespace

std::string xeOaUnits(const Card &card) {
    std::string reply =
        record<drm_xe_query_oa_units>([&](auto &units) { units.num_oa_units = card.gpu().tiles; });
    for (unsigned tile = 0; tile < card.gpu().tiles; ++tile) {
        const auto gt = static_cast<std::uint16_t>(card.mainGtOf(tile));
        std::string engines;
        for (const Engine &engine : card.engines())
            if (engine.gt == gt && (engine.type == render || engine.type == compute))
                engines += bytesOf(drm_xe_engine_class_instance{
                    engine.type, static_cast<std::uint16_t>(engine.instance), gt});
        reply += record<drm_xe_oa_unit>([&](auto &unit) {
            unit.oa_unit_id = tile;
            unit.oa_unit_type = DRM_XE_OA_UNIT_TYPE_OAG;
            unit.capabilities = DRM_XE_OA_CAPS_BASE | DRM_XE_OA_CAPS_OA_BUFFER_SIZE |
                                DRM_XE_OA_CAPS_WAIT_NUM_REPORTS | DRM_XE_OA_CAPS_OA_UNIT_GT_ID;
            unit.oa_timestamp_freq = std::uint64_t{timestampHz} * card.gpu().oaClockMultiple();
            unit.gt_id = gt;
            unit.num_engines = engines.size() / sizeof(drm_xe_engine_class_instance);
        });
        reply += engines;
    }
    return reply;
}

Reply XeClient::openOa(const Caller &caller, std::uint64_t address) {
    const Properties properties = readProperties(caller, address, DRM_XE_OA_PROPERTY_WAIT_NUM_REPORTS);
    const auto given = [&](std::uint32_t property, std::uint64_t otherwise = 0) {
        return properties.contains(property) ? properties.at(property) : otherwise;
    };
    require(given(DRM_XE_OA_PROPERTY_OA_UNIT_ID) < card.gpu().tiles && !given(DRM_XE_OA_PROPERTY_NUM_SYNCS));
    OaStream::Settings settings{.tile = static_cast<unsigned>(given(DRM_XE_OA_PROPERTY_OA_UNIT_ID)),
                                .configuration = given(DRM_XE_OA_PROPERTY_OA_METRIC_SET),
                                .format = xeFormat(card.gpu(), given(DRM_XE_OA_PROPERTY_OA_FORMAT)),
                                .samples = given(DRM_XE_OA_PROPERTY_SAMPLE_OA) != 0,
                                .enabled = !given(DRM_XE_OA_PROPERTY_OA_DISABLED),
                                .wakeAt = given(DRM_XE_OA_PROPERTY_WAIT_NUM_REPORTS, 1)};
    settings.bufferBytes = given(DRM_XE_OA_PROPERTY_OA_BUFFER_SIZE, settings.bufferBytes);
    require(std::has_single_bit(settings.bufferBytes) && settings.bufferBytes >= 128 << 10 &&
            settings.bufferBytes <= 128 << 20);
    require(settings.wakeAt != 0 && settings.wakeAt <= settings.bufferBytes / settings.format.bytes);
    if (properties.contains(DRM_XE_OA_PROPERTY_OA_PERIOD_EXPONENT))
        settings.exponent = given(DRM_XE_OA_PROPERTY_OA_PERIOD_EXPONENT);
    require(!settings.exponent || (settings.samples && *settings.exponent <= 31));

    const std::uint64_t queue = given(DRM_XE_OA_PROPERTY_EXEC_QUEUE_ID);
    require(!queue || queues_.at(queue).width == 1, EOPNOTSUPP);
    require(queue || !given(DRM_XE_OA_PROPERTY_NO_PREEMPT));
    if (!queue || settings.samples || given(DRM_XE_OA_PROPERTY_NO_PREEMPT))
        requireObserver(*this, caller);
    require(queue || settings.samples);
    return OaStream::open(machine, std::make_shared<XeOaStream>(card, settings), "xe_oa", 0);
}

Reply XeClient::observe(const Caller &caller, const drm_xe_observation_param &request) {
    require(request.extensions == 0);
    if (request.observation_type == DRM_XE_OBSERVATION_TYPE_EU_STALL) {
        require(request.observation_op == DRM_XE_OBSERVATION_OP_STREAM_OPEN);
        return openStallStream(*this, caller,
                               readProperties(caller, request.param, DRM_XE_EU_STALL_PROP_WAIT_NUM_REPORTS));
    }
    require(request.observation_type == DRM_XE_OBSERVATION_TYPE_OA &&
            request.observation_op <= DRM_XE_OBSERVATION_OP_REMOVE_CONFIG);
    if (request.observation_op == DRM_XE_OBSERVATION_OP_STREAM_OPEN)
        return openOa(caller, request.param);
    requireObserver(*this, caller);
    if (request.observation_op == DRM_XE_OBSERVATION_OP_REMOVE_CONFIG) {
        removeOaConfiguration(*this, caller.read<std::uint64_t>(request.param));
        return 0;
    }
    const auto configuration = caller.read<drm_xe_oa_config>(request.param);
    require(configuration.extensions == 0);
    return static_cast<std::int64_t>(
        addOaConfiguration(*this, caller, {configuration.uuid, sizeof configuration.uuid},
                           {{configuration.regs_ptr, configuration.n_regs, OaWrites::any}}));
}

} // namespace nadir::emulator
