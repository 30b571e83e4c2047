// How roles on several hosts find addresses that reach each other. Hosts often have several, and
// names that other hosts cannot look up, so no name is used.
#pragma once

#include <string>
#include <vector>

namespace clickmill {

// For messages, and to tell hosts apart.
std::string host_name();

// The IPv4 address of `interface`; or if that is empty, all addresses that other hosts might reach.
std::vector<std::string> own_ips(const std::string& interface);
// The address to bind: that of `interface`, or 0.0.0.0 if it is empty.
std::string ip_to_bind(const std::string& interface);

// Throws if a connection to every one of the scheduler's TCP addresses fails at once. The scheduler
// must already be listening. Silence proves nothing, and is left to the join timeout.
void check_reach(const std::vector<std::string>& scheduler);

// A new address to listen at, with the same transport (ipc or tcp) as the scheduler's.
std::string listen_address_beside(const std::string& scheduler, const std::string& interface);
// A new name for a Unix socket beside that address. With ipc it is in the job's private folder.
std::string local_socket_beside(const std::string& scheduler);
// The address to advertise for a socket at `bound`. A host of 0.0.0.0 is replaced with the IP by
// which this host reaches the scheduler, or with * if this is the scheduler's host.
std::string address_for_others(const std::string& bound, const std::string& scheduler);
// Replaces the * in an advertised address with the scheduler's host, as this process reaches it.
std::string address_from_here(const std::string& advertised, const std::string& scheduler);

}  // namespace clickmill
