# A small Godot 3 game for two, which plays by itself and counts the calls that reach it.
#
#     godot3-server --path . --serve=7777 --counts=host.json --probe=host.plcap
#     godot3-server --path . --visit=127.0.0.1:7777
#
# Only --probe needs godot_probe.c. A packet capture and the launcher need no change to a game.
extends Node

const FRAMES = 300
const SENT = 0
const RECEIVED = 1
const RELIABLE = 2

var options = {}
var probe = null
var counts = {}
var other = 0
var frame = 0
var finished = false
remote var ripeness = 0 setget set_ripeness

func _ready():
	for argument in OS.get_cmdline_args():
		var parts = argument.trim_prefix("--").split("=", true, 1)
		options[parts[0]] = parts[-1]

	if options.has("probe"):
		probe = GDNative.new()
		probe.library = load("res://probe.gdnlib")
		probe.initialize()
		tell_probe("start", ["Orchard", options.probe])

	var peer = NetworkedMultiplayerENet.new()
	if options.has("serve"):
		peer.create_server(int(options.serve))
	else:
		var address = options.visit.rsplit(":", true, 1)
		peer.create_client(address[0], int(address[1]))

	get_tree().network_peer = peer
	get_tree().connect("network_peer_connected", self, "on_connected")
	get_tree().connect("network_peer_disconnected", self, "on_disconnected")
	get_tree().connect("connection_failed", get_tree(), "quit")

func tell_probe(function, arguments):
	if probe:
		probe.call_native("standard_varcall", "probe_" + function, arguments)

# Godot does not tell a script a call's size, so this adds up its parts.
func report(flags, name, value):
	tell_probe("message", [other, flags, name, 15 + name.length() + var2bytes(value).size()])

func send(name, value, is_reliable = true):
	call("rpc_id" if is_reliable else "rpc_unreliable_id", other, name, value)
	report(SENT | (RELIABLE if is_reliable else 0), name, value)

func count(name, value):
	counts[name] = counts.get(name, 0) + 1
	report(RECEIVED, name, value)

func on_connected(id):
	other = id
	tell_probe("peer_joined", [id, "Host" if id == 1 else "Guest"])

func on_disconnected(_id):
	if finished:
		get_tree().quit()

func _process(seconds):
	tell_probe("frame", [int(seconds * 1000000)])

func _physics_process(_seconds):
	if other == 0 or frame == FRAMES:
		return
	# ENet's client is connected before its server is, and the server discards what comes in between.
	if counts.empty() and not get_tree().is_network_server():
		return
	frame += 1

	if get_tree().is_network_server():
		if frame % 3 == 0: send("apples", Vector2(frame, 1), false)
		if frame % 10 == 0: rset_id(other, "ripeness", frame)
		if frame % 20 == 0: send("score", frame)
		if frame % 100 == 1: send("terrain", PoolIntArray(range(frame, frame + 1500)))
	else:
		if frame % 2 == 0: send("walk", Vector2(frame, 2), false)
		if frame % 15 == 0: send("pick", frame)
		if frame % 70 == 0: send("chat", "Over here, %d" % frame)

	if frame == FRAMES:
		send("done", true)

remote func apples(place): count("apples", place)
remote func score(points): count("score", points)
remote func terrain(heights): count("terrain", heights)
remote func walk(place): count("walk", place)
remote func pick(apple): count("pick", apple)
remote func chat(words): count("chat", words)

func set_ripeness(value):
	ripeness = value
	count("ripeness", value)

# Unreliable calls may still be on their way, so it waits before it writes its counts.
remote func done(_is_done):
	while frame < FRAMES:
		yield(get_tree(), "physics_frame")
	yield(get_tree().create_timer(2), "timeout")

	if options.has("counts"):
		var file = File.new()
		file.open(options.counts, File.WRITE)
		file.store_string(to_json(counts))
		file.close()

	finished = true
	rpc_id(other, "bye")

remote func bye():
	while not finished:
		yield(get_tree(), "physics_frame")
	yield(get_tree().create_timer(1), "timeout")
	get_tree().quit()

func _exit_tree():
	if probe:
		probe.terminate()
