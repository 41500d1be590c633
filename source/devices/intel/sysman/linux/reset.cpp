// A reset takes the card from its kernel driver, resets the PCI function, and gives it back.

#include "devices/intel/sysman/linux/domains.h"
#include "os_interface/clock.h"
#include "os_interface/linux/sysfs.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <thread>

namespace nadir::intel {
namespace {

std::set<uint32_t> findOtherUsers(const Card &card) {
    std::set<uint32_t> processes;
    for (const os::OpenFile &file : card.findOpenFiles())
        if (file.process != static_cast<uint32_t>(getpid()))
            processes.insert(file.process);
    return processes;
}

void evictUsers(const Card &card, bool force) {
    const os::Deadline deadline = os::Clock::now() + std::chrono::seconds(10);
    for (auto users = findOtherUsers(card); !users.empty(); users = findOtherUsers(card)) {
        if (!force || os::Clock::now() > deadline)
            fail(ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE, "process {} {} the GPU", *users.begin(),
                 force ? "will not let go of" : "is using");
        for (const uint32_t process : users)
            if (kill(static_cast<pid_t>(process), SIGKILL) != 0 && errno != ESRCH)
                os::failSystem(errno, "end", "a process that uses the GPU");
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

} // namespace

void resetCard(Card &card, std::optional<zes_reset_type_t> type, bool force) {
    const fs::path device = card.folders().device;
    if (!os::exists(device / "reset") || type == ZES_RESET_TYPE_COLD)
        backend::failLacking(type == ZES_RESET_TYPE_COLD ? "cold reset" : "reset of its PCI function");
    // Nobody is killed for a reset that is then refused.
    const os::AttributeWriter reset(device / "reset");
    const os::AttributeWriter unbind(device / "driver/unbind");
    const os::AttributeWriter bind(device / "driver/bind");
    const fs::path methodFile = device / "reset_method";
    const std::string methods = os::probeText(methodFile);
    const std::string_view method = type == ZES_RESET_TYPE_FLR ? "flr" : "bus";
    if (type && std::ranges::count(split(methods, " "), method) == 0)
        backend::failLacking(text("reset by the method {}", quote(method)));
    const auto chooser = type ? std::optional<os::AttributeWriter>(methodFile) : std::nullopt;
    evictUsers(card, force);

    card.closeNode();
    unbind.write(card.slot());
    const auto giveBack = [&] {
        bind.write(card.slot());
        if (chooser)
            chooser->write(methods);
    };
    try {
        if (chooser)
            chooser->write(method);
        reset.write("1");
    } catch (const Error &) {
        giveBack();
        throw;
    }
    giveBack();
}

} // namespace nadir::intel
