// Scripts the emulated machine from a program that runs on it. docs/emulator.md describes each command.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace nadir::emulator::control {

inline constexpr const char *controlFile = "/run/nadir-emulate/control";

/// Whether this process runs under nadir-emulate.
inline bool present() {
    return ::access(controlFile, F_OK) == 0;
}

/// Sends the words as one command and returns the answer. Throws the reason if the emulator refuses it.
template <class... Words>
std::string send(const Words &...words) {
    std::ostringstream line;
    ((line << words << ' '), ...);
    std::string command = line.str();
    command.back() = '\n';

    const int file = ::open(controlFile, O_RDWR | O_CLOEXEC);
    if (file < 0)
        throw std::runtime_error("this program does not run under nadir-emulate");
    const bool accepted = ::write(file, command.data(), command.size()) >= 0;
    std::string answer;
    char block[4096];
    for (ssize_t size = 0; (size = ::read(file, block, sizeof block)) > 0;)
        answer.append(block, static_cast<size_t>(size));
    ::close(file);
    if (!accepted)
        throw std::runtime_error(answer);
    return answer;
}

/// Whose rights the emulated kernel grants. `real` goes by each process's effective user id.
enum class User : std::uint8_t { real, root, unprivileged };

inline void actAs(User user) {
    send("user", user == User::real ? "real" : user == User::root ? "root" : "unprivileged");
}

/// Stops the clock that drives every counter. From then on only `advanceClock` moves them.
inline void freezeClock() {
    send("freeze");
}
inline void advanceClock(std::chrono::nanoseconds time) {
    send("advance", time.count());
}

/// From now on the clock advances by this much, up to 4 s, with each walker.
inline void setLaunchTime(std::chrono::nanoseconds time) {
    send("launch-time", time.count());
}
/// How many batches have started in system memory, on all cards.
inline std::uint64_t systemBatchCount() {
    return std::stoull(send("system-batches"));
}

/// Makes perf_event_open fail with `error` for every card; 0 lifts that.
inline void refusePmu(int error = EACCES) {
    send("refuse-pmu", error);
}

/// How many writes have reached the files of sysfs, accepted or not.
inline std::uint64_t writeCount() {
    return std::stoull(send("writes"));
}

/// How many DRM ioctls all processes have made, on all cards. Asking makes none.
inline std::uint64_t ioctlCount() {
    return std::stoull(send("ioctls"));
}

/// Replaces what a file reads as, byte for byte, or creates the file. A counter goes on from a number.
inline void setFile(const std::string &path, std::string_view bytes) {
    send("set", path, bytes);
}
/// A counter file (energy, idle residency) goes on from `value` and wraps to 0 at `modulus`.
inline void wrapCounter(const std::string &path, std::uint64_t value, std::uint64_t modulus) {
    send("wrap", path, value, modulus);
}
/// Overwrites 32 bits of a binary file. A telemetry counter goes on from there, and wraps as it is wide.
inline void setWord(const std::string &path, std::uint64_t offset, std::uint32_t value) {
    send("poke", path, offset, value);
}
/// Removes a file, link or folder. Descriptors that are open on it fail with ENODEV.
inline void removeFile(const std::string &path) {
    send("remove", path);
}
inline void renameFile(const std::string &path, const std::string &newName) {
    send("rename", path, newName);
}
/// Makes opening a file or device node fail with `error`; 0 lifts that.
inline void refuse(const std::string &path, int error = EACCES) {
    send("refuse", path, error);
}
/// Makes reads and writes of a file fail with `error`, on open descriptors too; 0 lifts that.
inline void failAccess(const std::string &path, int error = EIO) {
    send("fail", path, error);
}

struct Load {
    /// rcs, bcs, vcs, vecs or ccs, and the instance within the tile.
    std::string engine = "ccs0";
    /// From 0 to 1.
    double busy = 1;
    unsigned tile = 0;
    /// A DRM descriptor of this process, whose fdinfo shows the work.
    int client = -1;
    /// The SR-IOV function that the PMU charges; 0 is the physical one.
    unsigned function = 0;
};

/// What an engine has carried out.
struct Executed {
    std::uint64_t batches = 0;
    std::uint64_t commands = 0;
    std::uint64_t walkers = 0;
    std::uint64_t blits = 0;
};

/// One card of the machine, counted from 0 in the order of PCI addresses.
class Card {
public:
    explicit Card(unsigned index = 0) : index_(index) {}

    /// A file as a capture names it, such as "device/tile0/gt0/freq0/max_freq" or "gt/gt0/rc6_enable".
    std::string file(const std::string &name) const { return send("path", index_, "card") + "/" + name; }
    std::string hwmon(const std::string &name) const { return send("path", index_, "hwmon") + "/" + name; }
    std::string renderNode() const { return send("path", index_, "render"); }
    std::string pciFolder() const { return send("path", index_, "pci"); }
    std::string pmuFolder() const { return send("path", index_, "pmu"); }

    /// Replaces the load of that engine, client and function.
    void load(const Load &load) const {
        send("load", index_, load.engine, load.busy, load.tile, load.client, load.function);
    }
    /// Sets the engines' timestamp, which is 36 bits wide before Xe2.
    void setTimestamp(std::uint64_t ticks) const { send("timestamp", index_, ticks); }

    /// Runtime-suspends the card. False if a kernel could not: under load, with power/control "on", with
    /// virtual functions, or on xe while it is wedged or a PMU event is open.
    [[nodiscard]] bool suspend() const { return send("suspend", index_) == "1"; }
    void resume() const { send("resume", index_); }
    /// One line for each access since `suspend` that would have woken the card. It stays suspended.
    std::string wakeUpCauses() const { return send("wake-up-causes", index_); }
    std::uint64_t wakeUps() const { return std::stoull(send("wake-ups", index_)); }

    void unplug() const { send("unplug", index_); }
    /// The card comes back as it was described: settings, counters and scripted changes start over.
    void plug() const { send("plug", index_); }
    /// Lasts until the driver is bound again.
    void wedge() const { send("wedge", index_); }
    /// As behind a bridge that routes nothing between cards: importing a dma-buf that can lie only in the
    /// other card's memory fails with EOPNOTSUPP, in either direction.
    void refusePeers() const { send("refuse-peers", index_); }
    /// As without Resizable BAR: the CPU maps VRAM only of objects that were created for that, up to 256 MiB
    /// each.
    void shrinkBar() const { send("small-bar", index_); }
    /// As on an SR-IOV virtual function: xe and Intel's i915 refuse to read the engines' clock.
    void actAsVirtualFunction() const { send("virtual-function", index_); }
    /// Batches stop advancing. Once one has been held up for `noticedAfter`, the engines are reset.
    void hang(std::chrono::milliseconds noticedAfter = std::chrono::milliseconds(640)) const {
        send("hang", index_, noticedAfter.count());
    }
    /// Ends a hang. Each batch that has started is lost, and its queue or context takes the blame.
    void resetEngines() const { send("reset", index_); }
    /// After `skip` ioctls with this request (0 for any) have passed, the next `count` fail and do nothing.
    /// An `error` of 0 lifts that.
    void failIoctls(std::uint32_t request, int error, std::uint64_t count = 1, std::uint64_t skip = 0) const {
        send("fail-ioctl", index_, request, error, count, skip);
    }
    /// How many were made with this request (0 for any), failed or not.
    std::uint64_t ioctls(std::uint32_t request = 0) const {
        return std::stoull(send("ioctls", index_, request));
    }
    /// One line for each batch that faulted, ran out of time or was lost in a reset.
    std::string faults() const { return send("faults", index_); }
    Executed executed(std::string_view engine, unsigned tile = 0) const {
        Executed counts;
        std::istringstream(send("executed", index_, engine, tile)) >> counts.batches >> counts.commands >>
            counts.walkers >> counts.blits;
        return counts;
    }
    /// How often the card was reset through sysfs or bound again.
    std::uint64_t resets() const { return std::stoull(send("resets", index_)); }
    /// Plugs the card in again with another PCI device id.
    void setDeviceId(std::uint16_t id) const { send("device-id", index_, id); }
    /// Adds errors to a drm-ras counter: "correctable-errors" or "uncorrectable-errors", and
    /// "core-compute" or "soc-internal".
    void addErrors(std::string_view severity, std::string_view component, unsigned count) const {
        send("errors", index_, severity, component, count);
    }
    /// As in a container: /dev/dri holds only this card's render node, and no udev daemon runs.
    void enterContainer() const { send("container", index_); }

private:
    unsigned index_;
};

} // namespace nadir::emulator::control
