// How roles on several hosts find addresses that reach each other. Hosts often have several, and
// names that other hosts cannot look up, so no name is used.
#pragma once

#include <string>
#include <vector>

namespace clickmill {

// For messages, and to tell hosts apart.
std::string host_name();

// The IPv4 address of one interface; or for no name, those that other hosts might reach.
std::vector<std::string> own_ips(const std::string& interface);
// What to bind: that interface's address, or the one that stands for all.
std::string ip_to_bind(const std::string& interface);

// Throws if each of these TCP addresses, at which a scheduler already listens, turns this host away
// at once. Silence proves nothing, and is left to the join timeout.
void check_reach(const std::vector<std::string>& scheduler);

// A new place to listen, of the same kind as the scheduler's.
std::string listen_address_beside(const std::string& scheduler, const std::string& interface);
// `bound`, with the address by which this host reaches the scheduler; or * on the scheduler's host.
std::string address_for_others(const std::string& bound, const std::string& scheduler);
// Fills in that *.
std::string address_from_here(const std::string& advertised, const std::string& scheduler);

}  // namespace clickmill
