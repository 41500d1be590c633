// One open DRM node: what the DRM core does for both drivers.
#pragma once

#include "drivers/buffer_object.h"
#include "machine/machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace nadir::emulator {

/// An ioctl's argument, copied in as drm_ioctl does: cut or padded with zeros to the size that the driver
/// expects.
struct Ioctl {
    const Caller &caller;
    /// The request's number, less DRM_COMMAND_BASE for a driver's own.
    unsigned number;
    alignas(8) std::array<char, 512> bytes{};

    template <class T>
    T &argument() {
        static_assert(sizeof(T) <= sizeof bytes);
        return *reinterpret_cast<T *>(bytes.data());
    }
};

/// Objects by handle. As in the kernel, a new one gets the lowest free handle from 1.
template <class T>
class Handles {
public:
    std::uint32_t add(T value) {
        const std::uint32_t handle =
            freed_.empty() ? objects_.size() + 1 : freed_.extract(freed_.begin()).value();
        objects_.emplace(handle, std::move(value));
        return handle;
    }
    T &at(std::uint32_t handle, int error = ENOENT) {
        require(objects_.contains(handle), error);
        return objects_.at(handle);
    }
    void remove(std::uint32_t handle, int error = ENOENT) {
        require(objects_.erase(handle) != 0, error);
        freed_.insert(handle);
    }
    auto begin() { return objects_.begin(); }
    auto end() { return objects_.end(); }

private:
    std::map<std::uint32_t, T> objects_;
    std::set<std::uint32_t> freed_;
};

class Client : public OpenFile {
public:
    Client(Machine &on, Card &of, bool render);

    Reply ioctl(const Caller &caller) override;
    Reply map(const Caller &caller) override;
    std::string fdinfo() override;
    bool mappable() const override { return true; }

    Machine &machine;
    Card &card;
    const std::shared_ptr<Binding> binding;
    const std::shared_ptr<Usage> usage = std::make_shared<Usage>();

protected:
    virtual void beforeIoctl(const Ioctl &) {}
    virtual Reply driverIoctl(Ioctl &call) = 0;
    virtual std::string driverFdinfo() = 0;

    /// Adds to the trace's line for this ioctl.
    template <class... Arguments>
    void note(fmt::format_string<Arguments...> text, Arguments &&...arguments) {
        if (machine.trace)
            notes_ += fmt::format(text, std::forward<Arguments>(arguments)...);
    }

    std::uint64_t id() const { return id_; }

    /// In the first of the regions that has room.
    std::shared_ptr<BufferObject> allocate(std::uint64_t size, const std::vector<unsigned> &regions);
    std::uint32_t addHandle(const std::shared_ptr<BufferObject> &object);
    bool isForeign(const BufferObject &object) const { return object.binding != binding; }
    /// The offset at which mmap of the node reaches the object from now on.
    std::uint64_t offerMapping(const std::shared_ptr<BufferObject> &object);
    static std::string memoryLines(std::string_view region, std::uint64_t bytes, bool purgeable);

    /// The page of xe and of Intel's i915 whose stores flush the CPU's write-combining buffers.
    static constexpr std::uint64_t barrierOffset = 0x50 << 12;

    Handles<std::shared_ptr<BufferObject>> objects;
    Handles<std::shared_ptr<SyncObject>> syncObjects;

private:
    Reply serveIoctl(const Caller &caller);
    Reply coreIoctl(Ioctl &call);
    /// The bytes that fdinfo counts the object in.
    std::uint64_t &accountOf(const BufferObject &object) {
        return usage->bytes.at(isForeign(object) ? 0 : object.region);
    }
    Reply closeHandle(std::uint32_t handle);
    Reply exportObject(Ioctl &call);
    Reply importObject(Ioctl &call);
    Reply shareSyncObject(Ioctl &call);
    Reply syncObjectIoctl(Ioctl &call);
    void describeDriver(Ioctl &call);
    Reply changeMaster(const Caller &caller, bool acquire);

    bool render_;
    bool wasMaster_ = false;
    std::uint64_t id_;
    std::string name_;
    std::string notes_;
    std::map<const BufferObject *, std::uint32_t> handles_;
    /// By the offset that mmap takes.
    std::map<std::uint64_t, BufferObject *> offered_;
};

/// Calls `visit(name, address)` for each extension of a chain. Both drivers begin one with the same header.
void forEachExtension(const Caller &caller, std::uint64_t address,
                      const std::function<void(std::uint32_t, std::uint64_t)> &visit);

std::shared_ptr<Client> openXeClient(Machine &machine, Card &card, bool render);
std::shared_ptr<Client> openI915Client(Machine &machine, Card &card, bool render);
std::shared_ptr<Client> openPrelimClient(Machine &machine, Card &card, bool render);

inline std::shared_ptr<Client> openClient(Machine &machine, Card &card, bool render) {
    if (card.onPrelim())
        return openPrelimClient(machine, card, render);
    return card.onXe() ? openXeClient(machine, card, render) : openI915Client(machine, card, render);
}

} // namespace nadir::emulator
