// The emulated files, laid over the host's. They exist only in the emulator's memory.
#pragma once

#include "system/caller.h"

#include <sys/stat.h>

#include <functional>
#include <map>
#include <memory>

namespace nadir::emulator {

class OpenFile;

struct Node : std::enable_shared_from_this<Node> {
    std::string path;
    mode_t mode = S_IFDIR | 0755;
    ino_t inode = 0;
    dev_t device = 0;
    /// Of a node that is no regular file.
    std::uint64_t size = 0;
    std::map<std::string, std::shared_ptr<Node>, std::less<>> children;
    /// A folder that also shows the entries of the host's folder.
    bool overHost = false;
    bool removed = false;

    /// What a file holds, or where a link leads.
    std::string text;
    /// A binary attribute has a size, and is read anew at any offset.
    bool binary = false;
    /// Computes what is read, in place of `text`.
    std::function<std::string(const Caller &)> show;
    std::function<void(std::string_view)> store;
    /// Called for each read or write that reaches the driver.
    std::function<void()> onAccess;
    /// Set for device nodes, and files that are not attributes.
    std::function<std::shared_ptr<OpenFile>()> open;

    /// For a counter: how far it has ever advanced. It reads as `text` plus the advance since `setText`.
    std::function<std::uint64_t()> growth;
    std::uint64_t growthWhenSet = 0;
    std::uint64_t modulus = 0;

    int openError = 0;
    int accessError = 0;

    void setText(std::string_view bytes);
    std::string contents(const Caller &caller) const;
    struct stat status() const;
};

/// Where a path leads: to a node, to the host, or to an error.
struct Location {
    Node *node = nullptr;
    std::string hostPath;
    int error = 0;
    /// The way led through something that the real kernel lacks, so it cannot take the call over.
    bool diverted = false;
};

/// Paths are absolute. Those given to functions that create are also free of links.
class Tree {
public:
    Tree();

    Location resolve(std::string path, bool followLast) const;
    Node *find(const std::string &path, bool followLast = true) const;

    Node &folder(std::string_view path);
    /// A folder in which the host's entries stay visible, if the host has it.
    void overlay(const std::string &path);
    Node &file(const std::string &path, std::string_view text, mode_t permissions = 0444);
    /// The link is relative, and spelled as sysfs spells it.
    void link(const std::string &path, const std::string &target);
    /// Does nothing if there is no such node.
    void remove(const std::string &path);
    /// Links to the node, or into it, follow.
    void rename(const std::string &path, const std::string &newName);

    /// Counts the writes that reached an attribute.
    std::uint64_t writes = 0;

private:
    std::shared_ptr<Node> root_;
    ino_t lastInode_ = 1 << 24;
};

std::string parentOf(std::string_view path);
std::string nameOf(std::string_view path);
/// Parses as the kernel's kstrtoull does with base 0: one trailing newline is allowed, and nothing else.
std::optional<std::uint64_t> parseNumber(std::string_view text);

} // namespace nadir::emulator
