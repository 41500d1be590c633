#include "devices/intel/sysman/windows/domains.h"
#include "os_interface/thread.h"

#include <bit>

namespace nadir::intel {
namespace {

/// As the kernel driver numbers them. The last two are the start and the end of Windows' reset of a hung GPU.
constexpr std::array eventTypes{ZES_EVENT_TYPE_FLAG_ENERGY_THRESHOLD_CROSSED,
                                ZES_EVENT_TYPE_FLAG_DEVICE_SLEEP_STATE_EXIT,
                                ZES_EVENT_TYPE_FLAG_DEVICE_SLEEP_STATE_ENTER,
                                ZES_EVENT_TYPE_FLAG_DEVICE_DETACH, ZES_EVENT_TYPE_FLAG_DEVICE_ATTACH};

} // namespace

void watchEvents(kmd::Driver &driver, const backend::Monitor::Listener &listener) {
    const auto signals = std::make_shared<std::array<os::Handle, eventTypes.size()>>();
    kmd::Requests requests;
    for (os::Handle &signal : *signals) {
        signal.reset(CreateEventW(nullptr, FALSE, FALSE, nullptr));
        if (!signal)
            os::failSystem("create", "an event");
        const auto words = std::bit_cast<std::array<uint32_t, 2>>(signal.get());
        requests.push_back({{.id = static_cast<uint32_t>(requests.size()),
                             .command = kmd::Request::Command::RegisterEvent,
                             .data = {words.begin(), words.end()}},
                            "listener for events"});
    }
    const kmd::Replies replies = driver.ask(requests);
    if (std::ranges::count_if(replies, &kmd::Reply::isOffered) == 0)
        replies.front().check();
    os::startThread("nadir-events", {}, [signals, &listener] {
        std::array<HANDLE, eventTypes.size()> handles{};
        std::ranges::transform(*signals, handles.begin(), &os::Handle::get);
        for (DWORD which = 0; (which = WaitForMultipleObjects(handles.size(), handles.data(), FALSE,
                                                              INFINITE)) < handles.size();)
            listener(eventTypes[which]);
    });
}

} // namespace nadir::intel
