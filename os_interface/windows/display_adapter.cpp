#include "os_interface/windows/display_adapter.h"

namespace nadir::os {

class DisplayAdapter::Handles {
public:
    explicit Handles(d3dkmt::Object adapter) : adapter(adapter) {}
    Handles(const Handles &) = delete;
    Handles &operator=(const Handles &) = delete;
    // NOLINTNEXTLINE(bugprone-exception-escape): a Windows that opens handles can close them.
    ~Handles() {
        if (device != 0)
            d3dkmt::call("D3DKMTDestroyDevice", &device);
        d3dkmt::call("D3DKMTCloseAdapter", &adapter);
    }

    d3dkmt::Object adapter;
    /// Only escapes need one.
    d3dkmt::Object device = 0;
};

std::vector<std::unique_ptr<DisplayAdapter>> DisplayAdapter::findAll() {
    if (!d3dkmt::isPresent())
        return {};
    d3dkmt::EnumAdapters2 list{};
    d3dkmt::check(d3dkmt::call("D3DKMTEnumAdapters2", &list), "count the GPUs");
    std::vector<d3dkmt::AdapterInfo> found(list.count);
    list.adapters = found.data();
    if (!found.empty())
        d3dkmt::check(d3dkmt::call("D3DKMTEnumAdapters2", &list), "list the GPUs");
    std::vector<std::unique_ptr<DisplayAdapter>> adapters;
    for (const d3dkmt::AdapterInfo &info : std::span(found).first(std::min<size_t>(list.count, found.size())))
        adapters.push_back(std::make_unique<DisplayAdapter>(info));
    return adapters;
}

DisplayAdapter::DisplayAdapter(const d3dkmt::AdapterInfo &info)
    : luid_(info.luid), handles_(std::make_shared<Handles>(info.adapter)) {}

template <class Call>
d3dkmt::Status DisplayAdapter::withHandles(Call call) {
    const std::lock_guard lock(mutex_);
    if (handles_) {
        if (const d3dkmt::Status status = call(*handles_); status != d3dkmt::deviceRemoved)
            return status;
        handles_.reset();
    }
    d3dkmt::OpenAdapterFromLuid again{.luid = luid_};
    if (d3dkmt::call("D3DKMTOpenAdapterFromLuid", &again) < 0)
        return d3dkmt::deviceRemoved;
    handles_ = std::make_shared<Handles>(again.adapter);
    return call(*handles_);
}

d3dkmt::Status DisplayAdapter::ask(uint32_t type, void *data, uint32_t bytes) {
    return withHandles([&](const Handles &handles) {
        d3dkmt::QueryAdapterInfo request{handles.adapter, type, data, bytes};
        return d3dkmt::call("D3DKMTQueryAdapterInfo", &request);
    });
}

void DisplayAdapter::escape(std::span<std::byte> data) {
    const d3dkmt::Status status = withHandles([&](Handles &handles) {
        if (handles.device == 0) {
            d3dkmt::CreateDevice creation{.adapter = handles.adapter};
            if (const d3dkmt::Status failure = d3dkmt::call("D3DKMTCreateDevice", &creation); failure < 0)
                return failure;
            handles.device = creation.device;
        }
        d3dkmt::Escape request{.adapter = handles.adapter,
                               .device = handles.device,
                               .data = data.data(),
                               .dataBytes = static_cast<uint32_t>(data.size())};
        return d3dkmt::call("D3DKMTEscape", &request);
    });
    d3dkmt::check(status, "send a request to the GPU's kernel driver");
}

} // namespace nadir::os
