/* A pretend server that reports to the probe.
 *
 *     cc game.c -I ../../include -L LIBRARY_FOLDER -lpartyline_probe -o game
 *     ./game run.plcap [INTERFACE]
 *
 * With an interface it prints an invite for `partyline observe`, and stays until you press Enter. */

#include <stdio.h>
#include <time.h>

#include "partyline_probe.h"

enum { BO = 7, FRAMES = 180 };

static void wait_a_frame(void) {
    nanosleep(&(struct timespec){.tv_nsec = 16666667}, NULL);
}

static int fail(void) {
    char why[256];
    partyline_probe_last_error(why, sizeof why);
    fprintf(stderr, "%s\n", why);
    return 1;
}

static int print_an_invite(const char *interface_name) {
    char invite[1024];
    int status = partyline_probe_listen(interface_name, 0);
    if (status != PARTYLINE_PROBE_OK) return status;

    while ((status = partyline_probe_invite(invite, sizeof invite)) == PARTYLINE_PROBE_PENDING) wait_a_frame();
    puts(invite);
    fflush(stdout);
    return status;
}

static void fight(int frame) {
    if (frame == 60) {
        partyline_probe_battle_begin("Cave troll", 1);
        partyline_probe_battle_unit(0, "Knight", 0, "Bo");
        partyline_probe_battle_unit(1, "Troll", 1, NULL);
        partyline_probe_battle_event(PARTYLINE_PROBE_TURN, 0, PARTYLINE_PROBE_NO_UNIT, "Turn 1", 0);
    } else if (frame == 100) {
        partyline_probe_battle_event(PARTYLINE_PROBE_HIT, 0, 1, "Slash for 12", 400);
    } else if (frame == 150) {
        partyline_probe_battle_event(PARTYLINE_PROBE_END, PARTYLINE_PROBE_NO_UNIT, PARTYLINE_PROBE_NO_UNIT, "Won", 0);
    }
}

int main(int count, char **arguments) {
    if (partyline_probe_start("Cavern", count > 1 ? arguments[1] : NULL) != PARTYLINE_PROBE_OK) return fail();
    if (count > 2 && print_an_invite(arguments[2]) != PARTYLINE_PROBE_OK) return fail();

    partyline_probe_peer_joined(BO, "Bo");
    partyline_probe_mark("Level 1");

    for (int frame = 0; frame < FRAMES; frame++) {
        partyline_probe_message(BO, PARTYLINE_PROBE_SENT, "snapshot", 40);
        partyline_probe_field(BO, PARTYLINE_PROBE_SENT, "snapshot", "position", 24);
        partyline_probe_field(BO, PARTYLINE_PROBE_SENT, "snapshot", "health", 4);
        partyline_probe_packet(BO, PARTYLINE_PROBE_SENT, 48);
        partyline_probe_message(BO, PARTYLINE_PROBE_RECEIVED, "input", 6);
        partyline_probe_packet(BO, PARTYLINE_PROBE_RECEIVED, 14);
        partyline_probe_link(BO, 48, 3, 1.5f, -1);
        partyline_probe_frame(16.7f);
        fight(frame);
        wait_a_frame();
    }

    if (count > 2) getchar();
    return partyline_probe_stop(5000) == PARTYLINE_PROBE_OK ? 0 : fail();
}
