#include "scheduler.h"

#include "fiber.h"
#include "meeting.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace {

enum class State : uint8_t { Ready, Meeting, EndingRound, Returned };

struct WorkItem {
    Fiber fiber;
    uint32_t id = 0;
    State state = State::Returned;
    std::vector<unsigned> position;
    Request request;
    std::deque<uint32_t> *meetings = nullptr;

    void wait(State reason) {
        state = reason;
        fiber.suspend();
    }

    bool waitsFor(OracleScope scope) const { return state == State::Meeting && request.scope == scope; }
};

using Members = std::vector<WorkItem *>;

struct RunningGroup {
    const Launch &launch;
    const std::function<void()> &kernel;
    Schedule schedule;
    std::array<uint32_t, 2> id;
    std::set<void *> declaredLocals{};
};

// The services take no context, as OpenCL's built-in functions take none.
RunningGroup *group = nullptr;
WorkItem *current = nullptr;

void runCurrentItem() {
    group->kernel();
    current->wait(State::Returned);
}

/// Calls `visit` with each number below `count`, in the schedule's order.
void inOrder(Schedule schedule, size_t count, const auto &visit) {
    for (size_t step = 0; step < count; ++step)
        visit(schedule.isReversed ? count - 1 - step : step);
}

void release(const Members &members) {
    std::vector<Request *> requests;
    for (WorkItem *item : members) {
        if (item->state == State::Meeting)
            requests.push_back(&item->request);
        item->state = State::Ready;
    }
    if (!requests.empty())
        answer(requests);
}

Members select(std::span<WorkItem> items, const auto &isWanted) {
    Members members;
    for (WorkItem &item : items)
        if (isWanted(item))
            members.push_back(&item);
    return members;
}

/// Releases the items if all wait for `scope` at one place.
bool releaseAll(std::span<WorkItem> items, OracleScope scope) {
    const Members members = select(items, [&](const WorkItem &item) {
        return item.waitsFor(scope) && item.position == items[0].position;
    });
    if (members.size() == items.size())
        release(members);
    return members.size() == items.size();
}

uint32_t maskOf(const Members &members) {
    uint32_t mask = 0;
    for (const WorkItem *item : members)
        mask |= 1U << item->id % group->launch.lanes;
    return mask;
}

bool releaseEarliestLanes(std::span<WorkItem> lanes) {
    const auto mayGoAlone = [](const WorkItem &item) {
        return item.state == State::EndingRound || item.waitsFor(ScopeActiveLanes);
    };
    const Members waiting = select(lanes, mayGoAlone);
    if (waiting.empty())
        return false;
    const WorkItem &earliest = **std::ranges::min_element(waiting, {}, &WorkItem::position);
    const Members members = select(
        lanes, [&](const WorkItem &item) { return mayGoAlone(item) && item.position == earliest.position; });
    if (earliest.state == State::Meeting)
        for (const uint32_t mask = maskOf(members); WorkItem * item : members)
            item->meetings->push_back(mask);
    release(members);
    return true;
}

bool releaseRecordedLanes(std::span<WorkItem> lanes) {
    const auto nextMask = [](const WorkItem &item) {
        return item.waitsFor(ScopeActiveLanes) && !item.meetings->empty() ? item.meetings->front() : 0;
    };
    for (const WorkItem &lane : lanes) {
        const uint32_t mask = nextMask(lane);
        if (mask == 0)
            continue;
        const Members members = select(lanes, [&](const WorkItem &item) { return nextMask(item) == mask; });
        if (maskOf(members) != mask)
            continue;
        for (WorkItem *item : members)
            item->meetings->pop_front();
        release(members);
        return true;
    }
    return false;
}

/// Runs the lanes until they can get no further without the rest of the group.
void runSubGroup(std::span<WorkItem> lanes) {
    const auto releaseSome = group->schedule.replaysMeetings ? releaseRecordedLanes : releaseEarliestLanes;
    do {
        inOrder(group->schedule, lanes.size(), [&](size_t lane) {
            current = &lanes[lane];
            if (current->state == State::Ready)
                current->fiber.resume();
        });
    } while (releaseSome(lanes) || releaseAll(lanes, ScopeSubGroup));
}

void runGroup(std::span<WorkItem> items) {
    const size_t lanes = group->launch.lanes;
    do {
        inOrder(group->schedule, (items.size() + lanes - 1) / lanes, [&](size_t subGroup) {
            runSubGroup(items.subspan(subGroup * lanes, std::min(lanes, items.size() - subGroup * lanes)));
        });
    } while (releaseAll(items, ScopeGroup));
    if (!std::ranges::all_of(items, [](const WorkItem &item) { return item.state == State::Returned; }))
        throw std::runtime_error("not every work-item reaches a barrier or collective");
}

} // namespace

void runLaunch(const Launch &launch, const std::function<void()> &kernel, Schedule schedule,
               Meetings &meetings) {
    static std::vector<WorkItem> pool;
    const size_t size = size_t{launch.size[0]} * launch.size[1];
    const size_t groups = size_t{launch.groups[0]} * launch.groups[1];
    pool.resize(std::max(pool.size(), size));
    if (!schedule.replaysMeetings)
        meetings.assign(size * groups, {});
    inOrder(schedule, groups, [&](size_t index) {
        const auto number = static_cast<uint32_t>(index);
        RunningGroup running{
            launch, kernel, schedule, {number % launch.groups[0], number / launch.groups[0]}};
        const std::span items(pool.data(), size);
        for (uint32_t id = 0; WorkItem & item : items) {
            item.meetings = &meetings[index * size + id];
            item.id = id++;
            item.state = State::Ready;
            item.position.clear();
            item.fiber.restart(runCurrentItem, rubbishOf(schedule));
        }
        group = &running;
        runGroup(items);
        group = nullptr;
    });
}

unsigned long oracleQuery(OracleQuery query, unsigned dimension) {
    const Launch &launch = group->launch;
    const uint32_t id = current->id;
    // The translator's code asks for all three dimensions, and launches have two.
    if (dimension == 2)
        return query == QueryLocalSize || query == QueryGroupCount ? 1 : 0;
    switch (query) {
    case QueryLocalId:
        return dimension == 0 ? id % launch.size[0] : id / launch.size[0];
    case QueryLocalSize:
        return launch.size.at(dimension);
    case QueryGroupId:
        return group->id.at(dimension);
    case QueryGroupCount:
        return launch.groups.at(dimension);
    case QuerySubGroupId:
        return id / launch.lanes;
    case QuerySubGroupLocalId:
        return id % launch.lanes;
    case QuerySubGroupSize:
        return std::min(launch.lanes, launch.size[0] * launch.size[1] - id / launch.lanes * launch.lanes);
    }
    std::abort();
}

unsigned long oracleMeet(OracleScope scope, OracleForm form, OracleFold fold, unsigned long value,
                         unsigned long operand) {
    current->request = {scope, form, fold, value, operand};
    current->wait(State::Meeting);
    return current->request.result;
}

void oracleEnterFunction() {
    current->position.push_back(0);
}

void oracleLeaveFunction() {
    current->position.pop_back();
}

void oracleAt(unsigned line) {
    current->position.back() = line;
}

void oracleEndRound(unsigned line) {
    oracleAt(line);
    current->wait(State::EndingRound);
}

void oracleDeclareLocal(void *start, unsigned long bytes) {
    if (group->declaredLocals.insert(start).second)
        std::memset(start, rubbishOf(group->schedule), bytes);
}
