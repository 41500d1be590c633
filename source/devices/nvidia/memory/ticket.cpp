#include "devices/nvidia/memory/ticket.h"

#include "base/lazy.h"

#include <cstring>

namespace nadir::nvidia {
namespace {

static_assert(sizeof(Ticket) == 104 && std::has_unique_object_representations_v<Ticket>);

struct IssuedTickets {
    std::mutex mutex;
    std::map<const os::SharedMemory *, std::weak_ptr<TicketedMemory>> owners;
};

os::Pages firstPageOf(os::SharedMemory &memory, os::Access access) {
    os::Pages page(os::pageSize());
    memory.mapAt(page.data(), page.size(), 0, access);
    return page;
}

} // namespace

std::optional<Ticket> Ticket::in(os::SharedMemory &memory) {
    Ticket ticket;
    std::memcpy(&ticket, firstPageOf(memory, os::Access::ReadOnly).data(), sizeof ticket);
    if (ticket.magic != Ticket().magic || ticket.file != memory.reference().file)
        return std::nullopt;
    return ticket;
}

void TicketedMemory::withdraw() noexcept {
    if (firstPage_.data() == nullptr)
        return;
    reinterpret_cast<Ticket *>(firstPage_.data())->kind = Ticket::Kind::Withdrawn;
    auto &issued = perProcess<IssuedTickets>();
    const std::lock_guard lock(issued.mutex);
    issued.owners.erase(ticket_.get());
}

std::shared_ptr<TicketedMemory> TicketedMemory::findOwn(const os::SharedMemory &ticket) {
    auto &issued = perProcess<IssuedTickets>();
    const std::lock_guard lock(issued.mutex);
    const auto found = issued.owners.find(&ticket);
    return found != issued.owners.end() ? found->second.lock() : nullptr;
}

os::SharedMemory &TicketedMemory::shared() {
    const std::lock_guard lock(mutex_);
    if (ticket_)
        return *ticket_;
    auto memory = os::SharedMemory::create(size);
    os::Pages page = firstPageOf(*memory, os::Access::ReadWrite);
    // MPICH maps a handle's descriptor to reach a GPU's memory. It must fail, and not write to the ticket.
    memory->refuseNewWriters();
    const Gpu::Use use(gpu);
    (new (page.data()) Ticket(describe()))->file = memory->reference().file;
    auto &issued = perProcess<IssuedTickets>();
    const std::lock_guard listing(issued.mutex);
    issued.owners[memory.get()] = weak_from_this();
    firstPage_ = std::move(page);
    ticket_ = std::move(memory);
    return *ticket_;
}

void TicketedMemory::closeShared() noexcept {
    const std::lock_guard lock(mutex_);
    if (isImported)
        return;
    withdraw();
    firstPage_ = {};
    ticket_.reset();
}

void failWithdrawn() {
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the process that owned the memory has freed it, or has ended");
}

} // namespace nadir::nvidia
