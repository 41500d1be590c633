#include "drivers/pmu.h"

#include <fmt/format.h>

#include <i915_drm.h>
#include <linux/perf_event.h>
#include <sys/sysinfo.h>

#include <algorithm>

namespace nadir::emulator {
namespace {

struct EventSource {
    std::function<double(const Counters &)> value;
    /// xe's frequency events add the present value at each read.
    bool sampled = false;
};

double engineBusyNs(const Counters &counters, const Engine &engine, unsigned function) {
    const auto found = counters.engineBusyNs.find({engine, function});
    return found == counters.engineBusyNs.end() ? 0 : found->second;
}

enum XeEvent : std::uint8_t { c6Residency = 1, activeTicks, totalTicks, actualFrequency, requestedFrequency };

EventSource xeSource(Card &card, std::uint64_t config) {
    const auto field = [&](int first, int bits) {
        return static_cast<unsigned>(config >> first & ((1U << bits) - 1));
    };
    const unsigned event = field(0, 12);
    const unsigned function = field(44, 16);
    const unsigned gt = field(60, 4);
    const Engine engine{static_cast<EngineClass>(field(20, 8)), field(12, 8), gt};
    require(gt < card.gts().size() && event >= c6Residency && event <= requestedFrequency, ENOENT);
    if (event == activeTicks || event == totalTicks) {
        require(card.has(engine) && function <= card.number("device/sriov_totalvfs").value_or(0), ENOENT);
        return {[=](const Counters &now) {
            return (event == totalTicks ? now.elapsedNs : engineBusyNs(now, engine, function)) * timestampHz /
                   1e9;
        }};
    }
    require(engine.type == 0 && engine.instance == 0 && function == 0, ENOENT);
    if (event == c6Residency)
        return {[=](const Counters &now) { return (now.elapsedNs - now.gts[gt].awakeNs) / 1e6; }};
    return {[=, &card](const Counters &) {
                return static_cast<double>(event == actualFrequency ? card.actualFrequency(gt)
                                                                    : card.requestedFrequency(gt));
            },
            true};
}

EventSource i915Source(Card &card, std::uint64_t config) {
    const auto never = [](const Counters &) { return 0.0; };
    if (config < I915_PMU_ACTUAL_FREQUENCY) {
        const std::vector<Engine> engines = card.engines();
        const auto engine = std::ranges::find_if(engines, [&](const Engine &each) {
            return I915_PMU_ENGINE_BUSY(each.type, card.i915Instance(each)) ==
                   (config & ~I915_PMU_SAMPLE_MASK);
        });
        const std::uint64_t sample = config & I915_PMU_SAMPLE_MASK;
        require(engine != engines.end(), ENODEV);
        require(sample <= I915_SAMPLE_SEMA, ENOENT);
        if (sample != I915_SAMPLE_BUSY)
            return {never};
        return {[engine = *engine](const Counters &now) { return engineBusyNs(now, engine, 0); }};
    }
    const std::uint64_t gt = config >> __I915_PMU_GT_SHIFT;
    require(gt < card.gts().size(), ENOENT);
    switch (config - (gt << __I915_PMU_GT_SHIFT)) {
    case I915_PMU_ACTUAL_FREQUENCY:
        return {[=](const Counters &now) { return now.gts[gt].actualMegacycles; }};
    case I915_PMU_REQUESTED_FREQUENCY:
        return {[=](const Counters &now) { return now.gts[gt].requestedMegacycles; }};
    case I915_PMU_INTERRUPTS:
        require(gt == 0, ENOENT);
        return {never};
    case I915_PMU_RC6_RESIDENCY:
        return {[=](const Counters &now) { return now.elapsedNs - now.gts[gt].awakeNs; }};
    case I915_PMU_SOFTWARE_GT_AWAKE_TIME:
        return {[](const Counters &now) { return now.gts[0].awakeNs; }};
    default:
        throw Errno{ENOENT};
    }
}

/// A count that starts at 0 and advances while the event is enabled.
class Event : public OpenFile {
public:
    Event(Machine &machine, Card &card, EventSource source, const perf_event_attr &attributes)
        : machine_(machine),
          card_(card),
          binding_(card.binding()),
          source_(std::move(source)),
          format_(attributes.read_format),
          id_(++machine.lastEventId),
          enabled_(!attributes.disabled) {
        path = "anon_inode:[perf_event]";
        const Counters &now = card.counters();
        last_ = {static_cast<std::uint64_t>(source_.value(now)), static_cast<std::uint64_t>(now.elapsedNs)};
        if (card.onXe()) {
            card.wake("perf_event_open");
            binding_->suspended = false;
            ++binding_->powerHolders;
        }
    }

    ~Event() override {
        if (card_.onXe() && !binding_->ended)
            --binding_->powerHolders;
    }

    static void join(const std::shared_ptr<Event> &member, const std::shared_ptr<Event> &leader) {
        require(&leader->card_ == &member->card_ && !leader->leader_);
        std::erase_if(leader->members_, [](const std::weak_ptr<Event> &each) { return each.expired(); });
        leader->members_.push_back(member);
        member->leader_ = leader;
    }

    std::string read(const Caller &, std::uint64_t, size_t size) override {
        machine_.reapClients(card_);
        const bool grouped = format_ & PERF_FORMAT_GROUP;
        const std::vector<Event *> events = grouped ? group() : std::vector{this};
        update(events);
        const Event &first = *events.front();
        const auto ifAsked = [&](std::uint64_t flag, std::uint64_t value) {
            return format_ & flag ? bytesOf(value) : "";
        };
        std::string reply = bytesOf<std::uint64_t>(grouped ? events.size() : total_.count) +
                            ifAsked(PERF_FORMAT_TOTAL_TIME_ENABLED, first.total_.ns) +
                            ifAsked(PERF_FORMAT_TOTAL_TIME_RUNNING, first.total_.ns);
        for (const Event *event : events)
            reply += ifAsked(PERF_FORMAT_GROUP, event->total_.count) + ifAsked(PERF_FORMAT_ID, event->id_) +
                     ifAsked(PERF_FORMAT_LOST, 0);
        require(size >= reply.size(), ENOSPC);
        return reply;
    }

    Reply ioctl(const Caller &caller) override {
        const auto request = static_cast<std::uint32_t>(caller.arguments[1]);
        if (request == PERF_EVENT_IOC_ID) {
            caller.write(caller.arguments[2], id_);
            return 0;
        }
        require(request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE ||
                    request == PERF_EVENT_IOC_RESET,
                ENOTTY);
        update(group());
        for (Event *event : caller.arguments[2] & PERF_IOC_FLAG_GROUP ? group() : std::vector{this})
            if (request == PERF_EVENT_IOC_RESET)
                event->total_.count = 0;
            else
                event->enabled_ = request == PERF_EVENT_IOC_ENABLE;
        return 0;
    }

private:
    struct Reading {
        std::uint64_t count = 0;
        std::uint64_t ns = 0;
    };

    std::vector<Event *> group() {
        std::vector<Event *> events{leader_ ? leader_.get() : this};
        for (const std::weak_ptr<Event> &each : events.front()->members_)
            if (const auto member = each.lock())
                events.push_back(member.get());
        return events;
    }

    /// Once the driver is gone, the counts stand still.
    void update(const std::vector<Event *> &events) const {
        if (binding_->ended)
            return;
        const Counters &counters = card_.counters();
        for (Event *event : events) {
            const Reading now{static_cast<std::uint64_t>(event->source_.value(counters)),
                              static_cast<std::uint64_t>(counters.elapsedNs)};
            const Reading last = std::exchange(event->last_, now);
            if (event->enabled_ && (!event->leader_ || event->leader_->enabled_)) {
                event->total_.count += now.count - (event->source_.sampled ? 0 : last.count);
                event->total_.ns += now.ns - last.ns;
            }
        }
    }

    Machine &machine_;
    Card &card_;
    std::shared_ptr<Binding> binding_;
    EventSource source_;
    std::uint64_t format_;
    std::uint64_t id_;
    bool enabled_;
    Reading last_;
    Reading total_;
    std::shared_ptr<Event> leader_;
    std::vector<std::weak_ptr<Event>> members_;
};

void addEvent(Files &files, const std::string &name, const std::string &term, const std::string &unit) {
    files["events/" + name] = term;
    if (!unit.empty())
        files["events/" + name + ".unit"] = unit;
}

Files xeFiles() {
    Files files{{"format/event", "config:0-11"},
                {"format/engine_instance", "config:12-19"},
                {"format/engine_class", "config:20-27"},
                {"format/function", "config:44-59"},
                {"format/gt", "config:60-63"}};
    addEvent(files, "gt-c6-residency", "event=0x01", "ms");
    addEvent(files, "engine-active-ticks", "event=0x02", "");
    addEvent(files, "engine-total-ticks", "event=0x03", "");
    addEvent(files, "gt-actual-frequency", "event=0x04", "MHz");
    addEvent(files, "gt-requested-frequency", "event=0x05", "MHz");
    return files;
}

Files i915Files(const Card &card) {
    Files files{{"format/i915_eventid", "config:0-20"}};
    const auto add = [&](const std::string &name, std::uint64_t config, const char *unit) {
        addEvent(files, name, fmt::format("config={:#x}", config), unit);
    };
    add("interrupts", I915_PMU_INTERRUPTS, "");
    for (size_t gt = 0; gt < card.gts().size(); ++gt) {
        const std::string suffix = card.gts().size() > 1 ? fmt::format("-gt{}", gt) : "";
        add("actual-frequency" + suffix, __I915_PMU_ACTUAL_FREQUENCY(gt), "M");
        add("requested-frequency" + suffix, __I915_PMU_REQUESTED_FREQUENCY(gt), "M");
        add("rc6-residency" + suffix, __I915_PMU_RC6_RESIDENCY(gt), "ns");
        add("software-gt-awake-time" + suffix, __I915_PMU_SOFTWARE_GT_AWAKE_TIME(gt), "ns");
    }
    for (const Engine &engine : card.engines()) {
        const unsigned instance = card.i915Instance(engine);
        const std::string name = fmt::format("{}{}", engineClassNames[engine.type], instance);
        add(name + "-busy", I915_PMU_ENGINE_BUSY(engine.type, instance), "ns");
        add(name + "-wait", I915_PMU_ENGINE_WAIT(engine.type, instance), "ns");
        add(name + "-sema", I915_PMU_ENGINE_SEMA(engine.type, instance), "ns");
    }
    return files;
}

} // namespace

void addPmuFiles(Tree &tree, Card &card) {
    const std::string folder = "/sys/devices/" + card.pmuName();
    for (const auto &[name, line] : card.onXe() ? xeFiles() : i915Files(card))
        tree.file(fmt::format("{}/{}", folder, name), line + "\n");
    tree.file(folder + "/type", fmt::format("{}\n", card.pmuType()));
    tree.file(folder + "/cpumask", "0\n");
    tree.file(folder + "/uevent", "");
    tree.link(folder + "/subsystem", "/sys/bus/event_source");
    tree.link("/sys/bus/event_source/devices/" + card.pmuName(), folder);
}

Reply openPerfEvent(Machine &machine, const Caller &caller) {
    static const int cpus = get_nprocs_conf();
    perf_event_attr attributes{};
    caller.copyIn(&attributes, caller.arguments[0], PERF_ATTR_SIZE_VER0);
    const auto card = std::ranges::find(machine.cards, attributes.type, &Card::pmuType);
    if (card == machine.cards.end())
        return Reply::Kind::toHost;
    const int cpu = caller.integer(2);
    const std::uint64_t flags = caller.arguments[4];
    require(attributes.size == 0 || attributes.size >= PERF_ATTR_SIZE_VER0, E2BIG);
    require(!(flags & ~PERF_FLAG_FD_CLOEXEC) && attributes.read_format < PERF_FORMAT_MAX);
    require(!machine.pmuError, machine.pmuError);
    // perf_event_paranoid is taken to be above 0, as on every distribution.
    require(caller.privileged(), EACCES);
    require(!card->binding()->ended, ENOENT);
    require(caller.integer(1) == -1 && cpu >= 0 && cpu < cpus && attributes.sample_period == 0);

    const EventSource source =
        card->onXe() ? xeSource(*card, attributes.config) : i915Source(*card, attributes.config);
    const auto event = std::make_shared<Event>(machine, *card, source, attributes);
    if (caller.integer(3) != -1) {
        const auto leader =
            std::dynamic_pointer_cast<Event>(machine.files.find(caller.thread, caller.integer(3)));
        require(leader != nullptr, EBADF);
        Event::join(event, leader);
    }
    return machine.files.add(event, O_RDWR | (flags ? O_CLOEXEC : 0));
}

} // namespace nadir::emulator
