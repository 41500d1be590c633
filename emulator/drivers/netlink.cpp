#include "drivers/netlink.h"

#include "drivers/ras.h"

#include <fmt/format.h>

#include <arpa/inet.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>

namespace nadir::emulator {
namespace {

constexpr std::uint32_t kernelGroup = 1;
constexpr std::uint32_t udevGroup = 2;

std::uint64_t addressOf(const void *pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
}

/// The program holds a pipe, which has a byte in it while a message waits. So poll and epoll need no help.
class Socket : public OpenFile {
public:
    explicit Socket(Machine &on) : machine(on), port_(++on.lastEventId + (1U << 30)) {
        path = "socket:[netlink]";
    }

    Reply socketCall(const Caller &caller) override {
        const auto &argument = caller.arguments;
        switch (caller.call) {
        case SYS_bind: {
            require(argument[2] >= sizeof(sockaddr_nl));
            const auto address = caller.read<sockaddr_nl>(argument[1]);
            require(address.nl_family == AF_NETLINK);
            groups = address.nl_groups;
            port_ = address.nl_pid ? address.nl_pid : port_;
            return 0;
        }
        case SYS_getsockname:
            giveValue(caller, argument[1], argument[2], bytesOf(sockaddr_nl{AF_NETLINK, 0, port_, groups}));
            return 0;
        case SYS_setsockopt:
            return setOption(caller);
        case SYS_getsockopt:
            require(caller.integer(1) == SOL_SOCKET && options_.contains(caller.integer(2)), ENOPROTOOPT);
            giveValue(caller, argument[3], argument[4], bytesOf(options_.at(caller.integer(2))));
            return 0;
        case SYS_sendto:
            return send(caller, {{.iov_base = pointer(argument[1]), .iov_len = argument[2]}});
        case SYS_sendmsg: {
            const auto header = caller.read<msghdr>(argument[1]);
            return send(caller, caller.readArray<iovec>(addressOf(header.msg_iov), header.msg_iovlen));
        }
        default:
            return receive(caller);
        }
    }

protected:
    /// Returns the messages that answer a request.
    virtual std::vector<std::string> answer(const Caller &, std::string_view, std::uint32_t /*port*/) {
        throw Errno{EPERM};
    }

    void deliver(std::string bytes, std::uint32_t group) {
        if (messages_.empty())
            std::ignore = ::write(backing.get(), "", 1);
        messages_.push_back({std::move(bytes), group});
    }

    Machine &machine;
    std::uint32_t groups = 0;

private:
    struct Message {
        std::string bytes;
        std::uint32_t group;
    };

    static void *pointer(std::uint64_t address) {
        return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
    }

    static void giveValue(const Caller &caller, std::uint64_t address, std::uint64_t length,
                          const std::string &value) {
        caller.copyOut(address, value.substr(0, caller.read<socklen_t>(length)));
        caller.write(length, static_cast<socklen_t>(value.size()));
    }

    /// A socket filter is accepted and not applied: libudev filters once more itself.
    Reply setOption(const Caller &caller) {
        const int name = caller.integer(2);
        const int value = caller.read<int>(caller.arguments[3]);
        if (caller.integer(1) == SOL_SOCKET)
            options_[name] = value;
        else if (name == NETLINK_ADD_MEMBERSHIP && value > 0 && value <= 32)
            groups |= 1U << (value - 1);
        return 0;
    }

    Reply send(const Caller &caller, const std::vector<iovec> &parts) {
        std::string request;
        for (const iovec &part : parts) {
            const auto bytes = caller.readArray<char>(addressOf(part.iov_base), part.iov_len);
            request.append(bytes.begin(), bytes.end());
        }
        for (std::string &message : answer(caller, request, port_))
            deliver(std::move(message), 0);
        return static_cast<std::int64_t>(request.size());
    }

    Reply receive(const Caller &caller) {
        const bool withHeader = caller.call == SYS_recvmsg;
        const int how = caller.integer(withHeader ? 2 : 3);
        if (messages_.empty())
            return (how & MSG_DONTWAIT) || !blocks(caller) ? Reply(-EAGAIN) : Reply(Reply::Kind::retry);
        const Message message = messages_.front();
        // udev is some process other than the kernel, and runs as root.
        const std::uint32_t sender = message.group == udevGroup ? 1 : 0;
        const std::string from = bytesOf(sockaddr_nl{AF_NETLINK, 0, sender, message.group});
        std::string_view rest = message.bytes;
        const auto fill = [&](std::uint64_t address, size_t size) {
            caller.copyOut(address, rest.substr(0, size));
            rest.remove_prefix(std::min(size, rest.size()));
        };
        if (withHeader) {
            auto header = caller.read<msghdr>(caller.arguments[1]);
            for (const iovec &part : caller.readArray<iovec>(addressOf(header.msg_iov), header.msg_iovlen))
                fill(addressOf(part.iov_base), part.iov_len);
            if (header.msg_name)
                caller.copyOut(addressOf(header.msg_name),
                               from.substr(0, std::exchange(header.msg_namelen, from.size())));
            header.msg_controllen = giveCredentials(caller, header, static_cast<pid_t>(sender));
            header.msg_flags = rest.empty() ? 0 : MSG_TRUNC;
            caller.write(caller.arguments[1], header);
        } else {
            fill(caller.arguments[1], caller.arguments[2]);
            if (caller.arguments[4])
                giveValue(caller, caller.arguments[4], caller.arguments[5], from);
        }
        if (!(how & MSG_PEEK))
            consume();
        return static_cast<std::int64_t>(message.bytes.size() - (how & MSG_TRUNC ? 0 : rest.size()));
    }

    size_t giveCredentials(const Caller &caller, const msghdr &header, pid_t sender) {
        if (!options_[SO_PASSCRED] || header.msg_controllen < CMSG_SPACE(sizeof(ucred)))
            return 0;
        caller.copyOut(addressOf(header.msg_control),
                       bytesOf(size_t{CMSG_LEN(sizeof(ucred))}) + bytesOf(SOL_SOCKET) +
                           bytesOf<int>(SCM_CREDENTIALS) + bytesOf(ucred{sender, 0, 0}));
        return CMSG_SPACE(sizeof(ucred));
    }

    void consume() {
        messages_.pop_front();
        char token = 0;
        if (messages_.empty())
            std::ignore = ::read(reopen(backing, O_RDONLY | O_NONBLOCK).get(), &token, 1);
    }

    /// fcntl is not intercepted, so the flag is looked up.
    static bool blocks(const Caller &caller) {
        const std::string info =
            readHostFile(fmt::format("/proc/{}/fdinfo/{}", caller.thread, caller.integer(0)));
        const size_t line = info.find("flags:");
        return line != std::string::npos && !(std::strtoul(&info[line + 6], nullptr, 8) & O_NONBLOCK);
    }

    std::uint32_t port_;
    std::map<int, int> options_{{SO_RCVBUF, 212'992}, {SO_SNDBUF, 212'992}};
    std::deque<Message> messages_;
};

class UeventSocket : public Socket, public UeventListener {
public:
    using Socket::Socket;

    void receive(const Uevent &event) override {
        if (groups & kernelGroup)
            deliver(fmt::format("{}@{}", event.action, event.devicePath) + '\0' + properties(event, ""),
                    kernelGroup);
        if (!(groups & udevGroup) || !machine.udevRuns())
            return;
        // After the header's sizes come hashes, which only a socket filter looks at.
        constexpr std::uint32_t headerSize = 40;
        const std::string body = properties(event, "/dev/");
        const std::array<std::uint32_t, 8> header{htonl(0xfeedcafe), headerSize, headerSize,
                                                  static_cast<std::uint32_t>(body.size())};
        deliver(bytesOf("libudev") + bytesOf(header) + body, udevGroup);
    }

private:
    static std::string properties(const Uevent &event, std::string_view nodePrefix) {
        std::vector<std::string> all{"ACTION=" + event.action, "DEVPATH=" + event.devicePath,
                                     "SUBSYSTEM=" + event.subsystem};
        all.insert(all.end(), event.properties.begin(), event.properties.end());
        all.push_back(fmt::format("SEQNUM={}", event.sequenceNumber));
        std::string bytes;
        for (std::string &each : all) {
            if (each.starts_with("DEVNAME="))
                each.insert(each.find('=') + 1, nodePrefix);
            bytes += each + '\0';
        }
        return bytes;
    }
};

class GenericSocket : public Socket {
public:
    using Socket::Socket;

private:
    std::vector<std::string> answer(const Caller &caller, std::string_view request,
                                    std::uint32_t port) override {
        return answerGenericNetlink(machine, caller, request, port);
    }
};

} // namespace

Reply openNetlinkSocket(Machine &machine, const Caller &caller) {
    static_assert(int{SOCK_CLOEXEC} == O_CLOEXEC && int{SOCK_NONBLOCK} == O_NONBLOCK);
    const int flags = O_RDONLY | (caller.integer(1) & (SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (caller.integer(2) == NETLINK_GENERIC)
        return machine.files.add(std::make_shared<GenericSocket>(machine), flags);
    if (caller.integer(2) != NETLINK_KOBJECT_UEVENT)
        return Reply::Kind::toHost;
    const auto socket = std::make_shared<UeventSocket>(machine);
    std::erase_if(machine.listeners,
                  [](const std::weak_ptr<UeventListener> &each) { return each.expired(); });
    machine.listeners.push_back(socket);
    return machine.files.add(socket, flags);
}

} // namespace nadir::emulator
