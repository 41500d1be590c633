// One open DRM node: what the DRM core does for both drivers.
#pragma once

#include "drivers/sync_object.h"
#include "machine/machine.h"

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

/// The memory of a GEM object is a range of the client's backing file, so mmap of the node just works.
struct BufferObject {
    std::uint64_t size = 0;
    /// 0 is system memory, and the next are the tiles'.
    unsigned region = 0;
    std::uint64_t fileOffset = 0;
    /// Not 0 if the memory is the program's own.
    std::uint64_t userAddress = 0;
    /// Not 0 if only that address space may bind it.
    std::uint32_t privateTo = 0;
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

private:
    std::map<std::uint32_t, T> objects_;
    std::set<std::uint32_t> freed_;
};

class Client : public OpenFile {
public:
    Client(Machine &on, Card &of, bool render);

    Reply ioctl(const Caller &caller) override;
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

    std::uint32_t createObject(BufferObject object);
    static std::string memoryLines(std::string_view region, std::uint64_t bytes, bool purgeable);

    Handles<BufferObject> objects;
    Handles<SyncObject> syncObjects;

private:
    Reply coreIoctl(Ioctl &call);
    Reply syncObjectIoctl(Ioctl &call);
    void describeDriver(Ioctl &call);
    Reply changeMaster(const Caller &caller, bool acquire);

    bool render_;
    bool wasMaster_ = false;
    std::uint64_t id_;
    std::string name_;
    std::uint64_t nextFileOffset_ = std::uint64_t{1} << 32;
};

/// Calls `visit(name, address)` for each extension of a chain. Both drivers begin one with the same header.
void forEachExtension(const Caller &caller, std::uint64_t address,
                      const std::function<void(std::uint32_t, std::uint64_t)> &visit);

std::shared_ptr<Client> openXeClient(Machine &machine, Card &card, bool render);
std::shared_ptr<Client> openI915Client(Machine &machine, Card &card, bool render);

inline std::shared_ptr<Client> openClient(Machine &machine, Card &card, bool render) {
    return card.onXe() ? openXeClient(machine, card, render) : openI915Client(machine, card, render);
}

} // namespace nadir::emulator
