#include "system/tree.h"

#include <fmt/format.h>

#include <sys/sysmacros.h>

#include <charconv>
#include <filesystem>

namespace nadir::emulator {
namespace {

/// Takes the first name off a path; empty at its end.
std::string_view nextName(std::string_view &path) {
    path.remove_prefix(std::min(path.find_first_not_of('/'), path.size()));
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(name.size());
    return name;
}

void forEach(Node &node, const std::function<void(Node &)> &visit) {
    visit(node);
    for (const auto &[name, child] : node.children)
        forEach(*child, visit);
}

dev_t hostDevice(const char *path) {
    struct stat status{};
    stat(path, &status);
    return status.st_dev;
}

} // namespace

std::string parentOf(std::string_view path) {
    return std::string(path.substr(0, path.rfind('/')));
}
std::string nameOf(std::string_view path) {
    return std::string(path.substr(path.rfind('/') + 1));
}

std::optional<std::uint64_t> parseNumber(std::string_view text) {
    text = text.substr(0, text.find('\0'));
    if (text.ends_with('\n'))
        text.remove_suffix(1);
    if (text.starts_with('+'))
        text.remove_prefix(1);
    int base = text.starts_with('0') ? 8 : 10;
    if (text.starts_with("0x") || text.starts_with("0X")) {
        base = 16;
        text.remove_prefix(2);
    }
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
    return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

void Node::setText(std::string_view bytes) {
    text = bytes;
    growthWhenSet = growth ? growth() : 0;
}

std::string Node::contents(const Caller &caller) const {
    if (show)
        return show(caller);
    const std::uint64_t advance = growth ? growth() - growthWhenSet : 0;
    if (const auto start = advance ? parseNumber(text) : std::nullopt)
        return fmt::format("{}\n", modulus ? (*start + advance) % modulus : *start + advance);
    return text;
}

struct stat Node::status() const {
    static const dev_t sysfs = hostDevice("/sys");
    static const dev_t devtmpfs = hostDevice("/dev");
    static const timespec start{.tv_sec = nowNs(CLOCK_REALTIME) / 1'000'000'000};
    struct stat status{};
    // Programs look for debugfs by its differing device, and try to mount it if they see none.
    status.st_dev = path.starts_with("/sys/kernel/debug") ? makedev(0, 0xfff)
                    : path.starts_with("/sys")            ? sysfs
                                                          : devtmpfs;
    status.st_ino = inode;
    status.st_nlink = 1;
    status.st_mode = mode;
    status.st_rdev = device;
    status.st_size = static_cast<off_t>(!S_ISREG(mode) ? size : binary ? text.size() : 4096);
    status.st_blksize = 4096;
    status.st_atim = status.st_mtim = status.st_ctim = start;
    return status;
}

Tree::Tree() : root_(std::make_shared<Node>()) {
    root_->overHost = true;
}

Location Tree::resolve(std::string path, bool followLast) const {
    constexpr int maximumLinks = 40;
    std::vector<Node *> trail{root_.get()};
    std::string_view rest = path;
    bool diverted = false;
    int links = 0;
    for (std::string_view name; !(name = nextName(rest)).empty();) {
        Node &current = *trail.back();
        if (!S_ISDIR(current.mode))
            return {.error = ENOTDIR};
        if (name == ".." && trail.size() > 1)
            trail.pop_back();
        if (name == "." || name == "..")
            continue;
        const auto child = current.children.find(name);
        if (child == current.children.end()) {
            if (!current.overHost)
                return {.error = ENOENT};
            return {.hostPath = fmt::format("{}/{}{}", current.path, name, rest), .diverted = diverted};
        }
        Node &next = *child->second;
        diverted |= !next.overHost;
        if (S_ISLNK(next.mode) && (followLast || !rest.empty())) {
            if (++links > maximumLinks)
                return {.error = ELOOP};
            path = next.text + std::string(rest);
            rest = path;
        } else {
            trail.push_back(&next);
        }
    }
    if (path.ends_with('/') && !S_ISDIR(trail.back()->mode))
        return {.error = ENOTDIR};
    return {.node = trail.back(), .diverted = diverted};
}

Node *Tree::find(const std::string &path, bool followLast) const {
    return resolve(path, followLast).node;
}

Node &Tree::folder(std::string_view path) {
    Node *node = root_.get();
    for (std::string_view name; !(name = nextName(path)).empty();) {
        std::shared_ptr<Node> &child = node->children[std::string(name)];
        if (!child) {
            child = std::make_shared<Node>();
            child->path = fmt::format("{}/{}", node->path, name);
            child->inode = ++lastInode_;
        }
        node = child.get();
    }
    return *node;
}

void Tree::overlay(const std::string &path) {
    std::error_code ignored;
    for (std::string above = path; !above.empty(); above = parentOf(above))
        folder(above).overHost = std::filesystem::is_directory(above, ignored);
}

Node &Tree::file(const std::string &path, std::string_view text, mode_t permissions) {
    Node &node = folder(path);
    node.mode = S_IFREG | permissions;
    node.setText(text);
    return node;
}

void Tree::link(const std::string &path, const std::string &target) {
    const auto way = std::filesystem::path(parentOf(target)).lexically_relative(parentOf(path));
    Node &node = folder(path);
    node.mode = S_IFLNK | 0777;
    node.text = way == "." ? nameOf(target) : (way / nameOf(target)).string();
}

void Tree::remove(const std::string &path) {
    Node *node = find(path, false);
    if (!node || node == root_.get())
        return;
    forEach(*node, [](Node &each) { each.removed = true; });
    folder(parentOf(node->path)).children.erase(nameOf(node->path));
}

void Tree::rename(const std::string &path, const std::string &newName) {
    const std::shared_ptr<Node> moved = folder(path).shared_from_this();
    const std::string oldPath = moved->path;
    std::vector<std::pair<Node *, Node *>> links;
    forEach(*root_, [&](Node &each) {
        if (Node *target = S_ISLNK(each.mode) ? find(each.path) : nullptr)
            links.emplace_back(&each, target);
    });
    Node &parent = folder(parentOf(oldPath));
    parent.children.erase(nameOf(oldPath));
    parent.children[newName] = moved;
    forEach(*moved, [&](Node &each) { each.path.replace(0, oldPath.size(), parent.path + "/" + newName); });
    for (const auto &[from, to] : links)
        link(from->path, to->path);
    // A class lists each device under the device's own name.
    for (const auto &[from, to] : links)
        if (to == moved.get() && from->path.starts_with("/sys/class/") && nameOf(from->path) != newName)
            rename(std::string(from->path), newName);
}

} // namespace nadir::emulator
