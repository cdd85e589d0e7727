// A pretend game with the methods of a Unity component.
//
//     mcs Game.cs Probe.cs && LD_LIBRARY_PATH=LIBRARY_FOLDER mono Game.exe run.plcap

using System;

public class Game
{
    const ulong Guest = 1;
    static readonly byte[] Move = Probe.Text("MoveServerRpc");

    bool OnEnable(string capture)
    {
        if (Probe.Start(Probe.Text("Cavern"), Probe.Text(capture)) == Probe.Ok)
            return Probe.PeerJoined(Guest, Probe.Text("Zoë")) == Probe.Ok;

        var why = new byte[256];
        Probe.LastError(why, (UIntPtr)why.Length);
        Console.Error.WriteLine(Probe.Read(why));
        return false;
    }

    void Update()
    {
        Probe.Message(Guest, Probe.Received, Move, 18);
        Probe.Link(Guest, 35, -1, -1, -1);
        Probe.Frame(16.7f);
    }

    // The editor keeps a library loaded between runs, so each run has to stop the probe.
    bool OnDisable() => Probe.Stop(5000) == Probe.Ok;

    static int Main(string[] arguments)
    {
        var game = new Game();
        if (!game.OnEnable(arguments[0])) return 1;

        for (var frame = 0; frame < 120; frame++)
        {
            game.Update();
            System.Threading.Thread.Sleep(16);
        }
        return game.OnDisable() ? 0 : 1;
    }
}
