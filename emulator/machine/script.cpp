#include "machine/script.h"

#include "control.h"
#include "drivers/client.h"
#include "drivers/ras.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <numeric>

namespace nadir::emulator {
namespace {

template <class... Arguments>
void check(bool condition, fmt::format_string<Arguments...> message, Arguments &&...arguments) {
    if (!condition)
        throw std::runtime_error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// One line, whose words are taken from the left.
struct Command {
    Machine &machine;
    const Caller &caller;
    std::string_view rest;

    std::string word() {
        const std::string_view first = rest.substr(0, rest.find(' '));
        check(!first.empty(), "an argument is missing");
        rest.remove_prefix(std::min(first.size() + 1, rest.size()));
        return std::string(first);
    }

    template <class T = std::uint64_t>
    T number() {
        const std::string text = word();
        T value{};
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        check(error == std::errc() && *end == '\0', "'{}' is not a fitting number", text);
        return value;
    }

    template <class T>
    T numberOr(T otherwise) {
        return rest.empty() ? otherwise : number<T>();
    }

    int errorOr(int otherwise) {
        const int error = numberOr(otherwise);
        check(error >= 0 && error <= EHWPOISON, "{} is not an errno", error);
        return error;
    }

    Card &card() {
        const std::uint64_t index = number();
        check(index < machine.cards.size(), "there is no card {}; the machine has {}", index,
              machine.cards.size());
        return machine.cards[index];
    }

    Card &boundCard() {
        Card &found = card();
        check(!found.binding()->ended, "card {} has no driver", found.index());
        return found;
    }

    Node &node(bool followLast = true) {
        const std::string path = word();
        Node *found = machine.tree.find(path, followLast);
        check(found && !found->overHost, "{} is not an emulated file", path);
        return *found;
    }
};

std::string pathOf(Command &command) {
    Card &card = command.card();
    const std::string what = command.word();
    if (what == "hwmon") {
        const Node *folder = command.machine.tree.find(card.pciFolder() + "/hwmon");
        check(folder && !folder->children.empty(), "card {} has no hwmon", card.index());
        return folder->children.begin()->second->path;
    }
    const std::map<std::string, std::string> paths{{"card", "/sys/class/drm/" + card.primaryName()},
                                                   {"pci", card.pciFolder()},
                                                   {"pmu", "/sys/devices/" + card.pmuName()},
                                                   {"primary", "/dev/dri/" + card.primaryName()},
                                                   {"render", "/dev/dri/" + card.renderName()}};
    check(paths.contains(what), "'{}' is not card, hwmon, pci, pmu, primary or render", what);
    return paths.at(what);
}

void setFile(Command &command) {
    Tree &tree = command.machine.tree;
    const std::string path = command.word();
    Node *node = tree.find(path);
    if (!node) {
        const Node *folder = tree.find(parentOf(path));
        check(folder && S_ISDIR(folder->mode) && !folder->overHost, "{} is not in an emulated folder", path);
        node = &tree.file(folder->path + "/" + nameOf(path), "");
    }
    check(S_ISREG(node->mode), "{} is not a file", path);
    node->setText(command.rest);
    command.rest = {};
    if (!node->binary)
        node->show = nullptr;
}

void wrapCounter(Command &command) {
    Node &node = command.node();
    check(node.growth != nullptr, "{} does not count", node.path);
    const std::uint64_t value = command.number();
    node.modulus = command.number();
    node.setText(fmt::format("{}\n", value));
}

void poke(Command &command) {
    Node &node = command.node();
    const std::uint64_t offset = command.number();
    const auto wanted = command.number<std::uint32_t>();
    check(node.binary && offset < node.text.size() && offset + sizeof wanted <= node.text.size(),
          "{} has no binary word at {}", node.path, offset);
    // What is stored is the counter's start, so the difference is what must be added to it.
    const auto wordOf = [&](const std::string &bytes) {
        std::uint32_t word = 0;
        std::memcpy(&word, &bytes[offset], sizeof word);
        return word;
    };
    const std::uint32_t start = wordOf(node.text) + wanted - wordOf(node.contents({.user = User::root}));
    node.text.replace(offset, sizeof start, bytesOf(start));
}

void renameFile(Command &command) {
    const std::string path = command.node(false).path;
    const std::string name = command.word();
    check(name.find('/') == std::string::npos &&
              !command.machine.tree.find(parentOf(path) + "/" + name, false),
          "'{}' is not a free name in {}", name, parentOf(path));
    command.machine.tree.rename(path, name);
}

Engine engineOf(const Card &card, const std::string &name, unsigned tile) {
    const std::vector<Engine> engines = card.engines();
    const auto engine = std::ranges::find_if(engines, [&](const Engine &each) {
        return card.gts()[each.gt].tile == tile && name == Card::engineName(each);
    });
    check(engine != engines.end(), "card {} has no engine {} on tile {}", card.index(), name, tile);
    return *engine;
}

void setLoad(Command &command) {
    Card &card = command.boundCard();
    const std::string name = command.word();
    Load load{.busy = command.number<double>()};
    load.engine = engineOf(card, name, command.numberOr(0U));
    const int descriptor = command.numberOr(-1);
    load.function = command.numberOr(0U);

    check(load.busy >= 0 && load.busy <= 1, "a load is from 0 to 1, not {}", load.busy);
    check(load.function <= card.number("device/sriov_numvfs").value_or(0), "function {} is not enabled",
          load.function);
    if (descriptor >= 0) {
        const auto client =
            std::dynamic_pointer_cast<Client>(command.machine.files.find(command.caller.thread, descriptor));
        check(client && &client->card == &card, "descriptor {} is not open on card {}", descriptor,
              card.index());
        load.client = client->usage;
    }
    card.setLoad(load);
}

void setTimestamp(Command &command) {
    Card &card = command.boundCard();
    card.binding()->timestampOffset += static_cast<std::int64_t>(command.number() - card.timestamp());
}

void setDeviceId(Command &command) {
    Card &card = command.card();
    const auto id = command.number<std::uint16_t>();
    command.machine.unplug(card);
    changeDeviceId(card.description(), id);
    command.machine.plug(card);
}

void addErrors(Command &command) {
    Card &card = command.boundCard();
    check(hasRas(card), "card {} has no drm-ras counters", card.index());
    const auto indexIn = [&](const auto &names) {
        const std::string name = command.word();
        const auto found = std::ranges::find(names, name);
        check(found != names.end(), "there are no errors of the kind '{}'", name);
        return found - names.begin();
    };
    auto &counters = card.binding()->errors.at(indexIn(rasSeverities));
    std::uint32_t &counter = counters.at(indexIn(rasComponents));
    counter += command.number<std::uint32_t>();
}

void advanceClock(Command &command) {
    const auto ns = command.number<std::int64_t>();
    check(ns >= 0, "the clock cannot go back");
    command.machine.passTime(ns);
}

void hangCard(Command &command) {
    // xe's default for how long a context may take to give way.
    constexpr std::uint32_t preemptionTimeoutMs = 640;
    Card &card = command.boundCard();
    card.binding()->hang = Hang{command.numberOr(preemptionTimeoutMs) * std::int64_t{1'000'000}};
}

/// A request, or only its low byte. 0 stands for all.
std::optional<unsigned> ioctlKind(std::uint32_t request) {
    return request ? std::optional(request & 0xff) : std::nullopt;
}

void failIoctls(Command &command) {
    Card &card = command.card();
    const std::optional<unsigned> number = ioctlKind(command.number<std::uint32_t>());
    const int error = command.errorOr(EINTR);
    const auto count = command.numberOr<std::uint64_t>(1);
    const auto skip = command.numberOr<std::uint64_t>(0);
    std::erase_if(card.ioctlFailures, [&](const IoctlFailure &old) { return old.number == number; });
    if (error && count)
        card.ioctlFailures.push_back({number, error, count, skip});
}

std::string countIoctls(Command &command) {
    const Card *only = command.rest.empty() ? nullptr : &command.card();
    const std::optional<unsigned> number = ioctlKind(command.numberOr(0U));
    std::uint64_t count = 0;
    for (const Card &card : command.machine.cards)
        if (!only || only == &card)
            count += number ? card.ioctls.at(*number) : std::reduce(card.ioctls.begin(), card.ioctls.end());
    return std::to_string(count);
}

std::string countExecuted(Command &command) {
    Card &card = command.card();
    const std::string name = command.word();
    const Executed &executed = card.executed[engineOf(card, name, command.numberOr(0U))];
    return fmt::format("{} {} {} {}", executed.batches, executed.commands, executed.walkers, executed.blits);
}

/// Returns the answer, if it is a question.
std::string carryOut(Command &command) {
    static const std::map<std::string, std::string (*)(Command &)> questions{
        {"path", pathOf},
        {"ioctls", countIoctls},
        {"executed", countExecuted},
        {"system-batches", [](Command &c) { return std::to_string(c.machine.systemBatches); }},
        {"writes", [](Command &c) { return std::to_string(c.machine.tree.writes); }},
        {"suspend", [](Command &c) { return std::string(c.boundCard().trySuspend() ? "1" : "0"); }},
        {"wake-ups", [](Command &c) { return std::to_string(c.card().wakeUps); }},
        {"wake-up-causes", [](Command &c) { return c.card().wakeUpCauses; }},
        {"faults", [](Command &c) { return c.card().faults; }},
        {"resets", [](Command &c) { return std::to_string(c.card().resets); }},
    };

    static const std::map<std::string, void (*)(Command &)> orders{
        {"user", [](Command &c) { c.machine.user = parseUser(c.word()); }},
        {"freeze", [](Command &c) { c.machine.clock.freeze(); }},
        {"advance", advanceClock},
        {"launch-time", [](Command &c) { c.machine.launchNs = c.number<std::uint32_t>(); }},
        {"set", setFile},
        {"wrap", wrapCounter},
        {"poke", poke},
        {"remove", [](Command &c) { c.machine.tree.remove(std::string(c.node(false).path)); }},
        {"rename", renameFile},
        {"refuse",
         [](Command &c) {
             Node &node = c.node();
             node.openError = c.errorOr(EACCES);
         }},
        {"fail",
         [](Command &c) {
             Node &node = c.node();
             node.accessError = c.errorOr(EIO);
         }},
        {"refuse-pmu", [](Command &c) { c.machine.pmuError = c.errorOr(EACCES); }},
        {"load", setLoad},
        {"timestamp", setTimestamp},
        {"resume", [](Command &c) { c.card().binding()->suspended = false; }},
        {"unplug", [](Command &c) { c.machine.unplug(c.card()); }},
        {"plug", [](Command &c) { c.machine.plug(c.card()); }},
        {"wedge", [](Command &c) { c.machine.wedge(c.boundCard()); }},
        {"refuse-peers", [](Command &c) { c.boundCard().binding()->hasPeers = false; }},
        {"small-bar", [](Command &c) { c.boundCard().binding()->hasSmallBar = true; }},
        {"virtual-function", [](Command &c) { c.boundCard().binding()->isVirtualFunction = true; }},
        {"hang", hangCard},
        {"reset", [](Command &c) { c.machine.resetEngines(c.boundCard()); }},
        {"fail-ioctl", failIoctls},
        {"device-id", setDeviceId},
        {"errors", addErrors},
        {"container", [](Command &c) { c.machine.enterContainer(c.card()); }},
    };

    const std::string name = command.word();
    check(questions.contains(name) || orders.contains(name), "there is no such command");
    if (questions.contains(name))
        return questions.at(name)(command);
    orders.at(name)(command);
    return "";
}

/// Each write is one command. Reading then gives its answer, or the reason why it failed.
class ControlFile : public OpenFile {
public:
    explicit ControlFile(Machine &machine) : machine_(machine) {}

    void write(const Caller &caller, std::string_view line) override {
        if (line.ends_with('\n'))
            line.remove_suffix(1);
        machine_.files.reap();
        answer_.clear();
        try {
            Command command{machine_, caller, line};
            answer_ = carryOut(command);
        } catch (const std::runtime_error &error) {
            answer_ = fmt::format("{}: {}", line, error.what());
            throw Errno{EINVAL};
        }
    }

    std::string read(const Caller &, std::uint64_t, size_t size) override {
        std::string part = answer_.substr(0, size);
        answer_.erase(0, size);
        return part;
    }

private:
    Machine &machine_;
    std::string answer_;
};

} // namespace

User parseUser(std::string_view name) {
    check(name == "real" || name == "root" || name == "unprivileged",
          "'{}' is not real, root or unprivileged", name);
    return name == "real" ? User::real : name == "root" ? User::root : User::unprivileged;
}

void addControlFile(Machine &machine) {
    machine.tree.file(control::controlFile, "", 0666).open = [&machine] {
        return std::make_shared<ControlFile>(machine);
    };
}

} // namespace nadir::emulator
