/* The probe for Godot 3's GDNative. GODOT_HEADERS is a copy of Godot's godot-headers.
 *
 *     cc -shared -fPIC godot_probe.c -I GODOT_HEADERS -I ../../include \
 *         -L LIBRARY_FOLDER -lpartyline_probe -Wl,-rpath,LIBRARY_FOLDER -o libgodot_probe.so */

#include <gdnative_api_struct.gen.h>
#include <stdio.h>

#include "partyline_probe.h"

static const godot_gdnative_core_api_struct *api;

void GDN_EXPORT godot_gdnative_init(godot_gdnative_init_options *options) {
    api = options->api_struct;
}

void GDN_EXPORT godot_gdnative_terminate(godot_gdnative_terminate_options *options) {
    (void)options;
    while (partyline_probe_stop(1000) == PARTYLINE_PROBE_PENDING) {}
}

static int64_t number(godot_array *arguments, int position) {
    return api->godot_variant_as_int(api->godot_array_operator_index(arguments, position));
}

typedef struct {
    char bytes[1024];
} Text;

static Text text(godot_array *arguments, int position) {
    godot_string string = api->godot_variant_as_string(api->godot_array_operator_index(arguments, position));
    godot_char_string utf8 = api->godot_string_utf8(&string);
    Text copy;

    snprintf(copy.bytes, sizeof copy.bytes, "%s", api->godot_char_string_get_data(&utf8));
    api->godot_char_string_destroy(&utf8);
    api->godot_string_destroy(&string);
    return copy;
}

static godot_variant status(int32_t code) {
    godot_variant result;
    api->godot_variant_new_int(&result, code);
    return result;
}

godot_variant GDN_EXPORT probe_start(godot_array *it) {
    return status(partyline_probe_start(text(it, 0).bytes, text(it, 1).bytes));
}

godot_variant GDN_EXPORT probe_peer_joined(godot_array *it) {
    return status(partyline_probe_peer_joined(number(it, 0), text(it, 1).bytes));
}

godot_variant GDN_EXPORT probe_message(godot_array *it) {
    return status(partyline_probe_message(number(it, 0), number(it, 1), text(it, 2).bytes, number(it, 3)));
}

godot_variant GDN_EXPORT probe_frame(godot_array *it) {
    return status(partyline_probe_frame(number(it, 0) / 1000.0f));
}
