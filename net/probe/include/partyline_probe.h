/* Partyline's probe: a game on any netcode reports its traffic, and Partyline's inspector shows it.
 *
 * Any thread may call any function. Texts are UTF-8 and end with a zero. They are copied, and cut at 64 bytes.
 * A function that reports something neither waits, allocates nor touches a file or a socket.
 *
 * This file is generated from src/lib.rs. */

#ifndef PARTYLINE_PROBE_H
#define PARTYLINE_PROBE_H

#include <stddef.h>
#include <stdint.h>

// It worked.
#define PARTYLINE_PROBE_OK 0

// It is not finished yet. Call again later.
#define PARTYLINE_PROBE_PENDING 1

// The probe has not been started, so nothing was recorded.
#define PARTYLINE_PROBE_STOPPED 2

// The queue was full. The report was dropped, and counted.
#define PARTYLINE_PROBE_FULL 3

// A pointer was null.
#define PARTYLINE_PROBE_NULL -1

// A text was empty, or was not UTF-8.
#define PARTYLINE_PROBE_BAD_TEXT -2

// A number was out of its range, or a buffer was too small.
#define PARTYLINE_PROBE_BAD_VALUE -3

// It did not work, and partyline_probe_last_error says why.
#define PARTYLINE_PROBE_FAILED -4

// A flag: this machine sent it.
#define PARTYLINE_PROBE_SENT 0

// A flag: this machine received it.
#define PARTYLINE_PROBE_RECEIVED 1

// A flag: it is sent again until it arrives.
#define PARTYLINE_PROBE_RELIABLE 2

// A battle event: a unit moved.
#define PARTYLINE_PROBE_MOVE 0

// A battle event: a unit hurt its target.
#define PARTYLINE_PROBE_HIT 1

// A battle event: a unit helped its target.
#define PARTYLINE_PROBE_HEAL 2

// A battle event: the target is out of the fight.
#define PARTYLINE_PROBE_KNOCK_OUT 3

// A battle event of any other kind.
#define PARTYLINE_PROBE_OTHER 4

// A battle event: a unit's turn began.
#define PARTYLINE_PROBE_TURN 5

// A battle event: the unit whose turn it is has been given its order.
#define PARTYLINE_PROBE_ORDER 6

// The battle's last event. Its label is the outcome.
#define PARTYLINE_PROBE_END 7

// In place of a unit's number: none.
#define PARTYLINE_PROBE_NO_UNIT -1

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Starts the probe, and makes the capture's file and folder. With a null `capture_path` nothing is written.
// An earlier capture there is renamed, and a file of another kind is refused. No port is opened.
//
// # Safety
// Each pointer is null or a C string.
int32_t partyline_probe_start(const char *game_name, const char *capture_path);

// Ends the capture and closes the port. It waits for that for `wait_ms` at most, and gives PENDING
// if that was not enough. Do not unload the library until it has given another answer.
int32_t partyline_probe_stop(uint32_t wait_ms);

// Opens a UDP port for observers who have the invite. With 0 it takes any port. `interface_name`
// keeps it to one network interface, such as "lo", and null takes all. If the port cannot be opened,
// partyline_probe_invite says so.
//
// # Safety
// The pointer is null or a C string.
int32_t partyline_probe_listen(const char *interface_name, uint16_t port);

// Copies the invite, for `partyline observe`. It gives PENDING until the port is open.
// A buffer of 1,024 bytes is enough.
//
// # Safety
// `buffer` is null, or has room for `size` bytes.
int32_t partyline_probe_invite(char *buffer, size_t size);

// Copies the reason for the last FAILED that this thread was given.
//
// # Safety
// `buffer` is null, or has room for `size` bytes.
int32_t partyline_probe_last_error(char *buffer, size_t size);

// How many reports were dropped since the start, because the queue was full.
uint64_t partyline_probe_dropped(void);

// Names a peer. `peer` is any number by which the game knows it.
//
// # Safety
// The pointer is null or a C string.
int32_t partyline_probe_peer_joined(uint64_t peer, const char *name);

// Says that a peer has gone.
int32_t partyline_probe_peer_left(uint64_t peer);

// Reports one message to or from one peer, with its size on the wire. Each name becomes a row.
// `flags` is SENT or RECEIVED, and RELIABLE may be added.
//
// # Safety
// The pointer is null or a C string.
int32_t partyline_probe_message(uint64_t peer, uint32_t flags, const char *name, uint32_t bytes);

// Reports what one field took of a message that is also reported.
//
// # Safety
// Each pointer is null or a C string.
int32_t partyline_probe_field(uint64_t peer,
                              uint32_t flags,
                              const char *message_name,
                              const char *field_name,
                              uint32_t bytes);

// Reports one packet, with the size of its payload. A game that calls this for all its packets
// gets their sizes, spacing and tick rate, and a row for the bytes that are in no message.
int32_t partyline_probe_packet(uint64_t peer, uint32_t flags, uint32_t bytes);

// Reports a link's figures. Give a negative number for one that is not known.
int32_t partyline_probe_link(uint64_t peer,
                             float round_trip_ms,
                             float jitter_ms,
                             float loss_out_percent,
                             float loss_in_percent);

// Reports how long a frame took.
int32_t partyline_probe_frame(float ms);

// Puts a mark on the graphs.
//
// # Safety
// The pointer is null or a C string.
int32_t partyline_probe_mark(const char *words);

// Starts a battle on the timeline. Its units follow, and then its events. `has_turns` is 0 for a
// battle in real time.
//
// # Safety
// The pointer is null or a C string.
int32_t partyline_probe_battle_begin(const char *name, int32_t has_turns);

// Names a unit of that battle. Number them from 0 to 63. `player_name` is null for the AI's.
//
// # Safety
// Each pointer is null or a C string.
int32_t partyline_probe_battle_unit(int32_t unit, const char *name, uint8_t side, const char *player_name);

// Reports an event of that battle: its kind, who did it to whom, a few words, and how long it plays.
//
// # Safety
// The pointer is null or a C string.
int32_t partyline_probe_battle_event(uint32_t kind, int32_t unit, int32_t target, const char *label, uint16_t lasts_ms);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PARTYLINE_PROBE_H */
