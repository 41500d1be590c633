// The emulated computer: its cards, and the files through which they show.
#pragma once

#include "machine/card.h"
#include "machine/pci.h"
#include "system/open_file.h"

#include <deque>

namespace nadir::emulator {

struct Uevent {
    std::string action;
    /// Under /sys, without that prefix.
    std::string devicePath;
    std::string subsystem;
    /// Each is KEY=value.
    std::vector<std::string> properties;
    std::uint64_t sequenceNumber = 0;
};

class UeventListener {
public:
    virtual ~UeventListener() = default;
    virtual void receive(const Uevent &event) = 0;
};

class Machine {
public:
    explicit Machine(const std::vector<Description> &descriptions);
    Machine(const Machine &) = delete;
    Machine &operator=(const Machine &) = delete;

    /// Each does nothing if the card is in that state already. Plugging in binds the driver.
    void plug(Card &card);
    void unplug(Card &card);
    void bind(Card &card);
    void unbind(Card &card);

    void wedge(Card &card);
    void setVirtualFunctions(Card &card, unsigned count);
    /// Leaves only this card's render node in /dev/dri, now and after later plugging, and stops udev.
    void enterContainer(const Card &card);
    bool udevRuns() const { return !container_; }

    /// Ends the loads, and frees the memory, of clients that have closed.
    void reapClients(const Card &card);

    /// Lets each of `workers` go on, and forgets those that are idle.
    Progress work();
    /// As the kernel does when it finds the card hung.
    void resetEngines(Card &card);

    Tree tree;
    Clock clock;
    std::deque<Card> cards;
    SharedMemory memory;
    /// After the cards and the memory, as a file that closes still uses them.
    OpenFiles files{memory};
    std::vector<std::weak_ptr<UeventListener>> listeners;
    std::vector<std::shared_ptr<Worker>> workers;
    /// When a kernel was last interpreted, on `clock`. That is so slow that it must not time jobs out.
    std::int64_t interpretedNs = 0;
    /// How far scripts have moved `clock`. That time counts in full against every time-out.
    std::int64_t scriptedNs = 0;
    void passTime(std::int64_t ns) {
        clock.advance(ns);
        scriptedNs += ns;
    }
    /// The time that passes with each walker.
    std::int64_t launchNs = 0;
    /// How many batches have started in system memory.
    std::uint64_t systemBatches = 0;
    /// Gets a line for each ioctl and each command, if it is open.
    Descriptor trace;
    User user = User::real;
    int pmuError = 0;
    std::uint64_t lastClientId = 0;
    std::uint64_t lastEventId = 0;
    std::uint64_t lastDmaBufId = 0;

private:
    void addFunction(const std::string &folder, const PciFunction &function);
    void addCardFile(Card &card, const std::string &name, const std::string &path, const std::string &text);
    void addToClass(const std::string &folder, const std::string &className);
    void addNode(Card &card, bool render);
    /// Removes the folder, and every link that then leads nowhere.
    void removeDevice(const std::string &folder);
    void announce(const std::string &action, const std::string &folder, const std::string &subsystem,
                  std::vector<std::string> properties = {});
    void addBusControls();

    std::optional<unsigned> container_;
    std::uint64_t lastUevent_ = 0;
    std::int64_t reapedNs_ = 0;
};

} // namespace nadir::emulator
