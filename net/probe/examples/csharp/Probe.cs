// The probe for C#. In Unity, put this file in Assets and the library in Assets/Plugins.

using System.Runtime.InteropServices;
using System.Text;

public static class Probe
{
    const string Library = "partyline_probe";

    public const int Ok = 0, Pending = 1;
    public const uint Sent = 0, Received = 1, Reliable = 2;

    // Keep the result for a name that is reported often, so that a report makes no garbage.
    public static byte[] Text(string text) => text == null ? null : Encoding.UTF8.GetBytes(text + "\0");

    public static string Read(byte[] buffer) => Encoding.UTF8.GetString(buffer).Split('\0')[0];

    [DllImport(Library, EntryPoint = "partyline_probe_start")]
    public static extern int Start(byte[] gameName, byte[] capturePath);

    [DllImport(Library, EntryPoint = "partyline_probe_stop")]
    public static extern int Stop(uint waitMs);

    [DllImport(Library, EntryPoint = "partyline_probe_listen")]
    public static extern int Listen(byte[] interfaceName, ushort port);

    [DllImport(Library, EntryPoint = "partyline_probe_invite")]
    public static extern int Invite([Out] byte[] buffer, System.UIntPtr size);

    [DllImport(Library, EntryPoint = "partyline_probe_last_error")]
    public static extern int LastError([Out] byte[] buffer, System.UIntPtr size);

    [DllImport(Library, EntryPoint = "partyline_probe_peer_joined")]
    public static extern int PeerJoined(ulong peer, byte[] name);

    [DllImport(Library, EntryPoint = "partyline_probe_peer_left")]
    public static extern int PeerLeft(ulong peer);

    [DllImport(Library, EntryPoint = "partyline_probe_message")]
    public static extern int Message(ulong peer, uint flags, byte[] name, uint bytes);

    [DllImport(Library, EntryPoint = "partyline_probe_link")]
    public static extern int Link(ulong peer, float roundTripMs, float jitterMs, float lossOut, float lossIn);

    [DllImport(Library, EntryPoint = "partyline_probe_frame")]
    public static extern int Frame(float ms);
}
