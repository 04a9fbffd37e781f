"""An emulated aarch64 board: Debian's kernel, BusyBox, the C library and an SSH server, and nothing else."""

import contextlib
import re
import shutil

from servers import SshClient, free_port, serving, wait_until
from support import need, run

MODULES = "virtio_ring virtio virtio_mmio failover net_failover virtio_net".split()
LIBRARY_FOLDERS = ("lib/aarch64-linux-gnu", "usr/lib/aarch64-linux-gnu")
INIT = f"""#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
for module in {" ".join(MODULES)}; do insmod /modules/$module.ko*; done
ip address add 10.0.2.15/24 dev eth0
ip link set eth0 up
exec dropbear -F -E -R -s
"""


def first_in(sysroot, folders, name):
    return next(sysroot / folder / name for folder in folders if (sysroot / folder / name).exists())


def copy_with_libraries(sysroot, source, destination, root):
    shutil.copy(source, destination)
    for name in re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", source).stdout):
        if not (root / "lib" / name).exists():
            copy_with_libraries(sysroot, first_in(sysroot, LIBRARY_FOLDERS, name), root / "lib", root)


def make_image(sysroot, root, public_key, programs):
    for folder in "bin lib modules proc sys dev tmp etc/dropbear home/.ssh".split():
        (root / folder).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    tools = [first_in(sysroot, ("bin", "usr/bin", "usr/sbin"), name) for name in ("busybox", "dropbear")]
    for program in tools + programs:
        copy_with_libraries(sysroot, program, root / "bin", root)
    for module in sysroot.glob("**/lib/modules/**/*.ko*"):
        if module.name.split(".")[0] in MODULES:
            shutil.copy(module, root / "modules")
    shutil.copy(public_key, root / "home/.ssh/authorized_keys")
    (root / "home/.ssh/authorized_keys").chmod(0o644)
    # The visitor may write nowhere but in /tmp, and Debian's kernel allows it no perf events.
    (root / "etc/passwd").write_text("root:x:0:0::/home:/bin/sh\nvisitor:x:1000:1000::/home:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\nvisitor:x:1000:\n")
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    need("cpio")
    run("sh", "-c", "find . | cpio -o -H newc -R 0:0 >../initrd", cwd=root)
    return root.parent / "initrd"


@contextlib.contextmanager
def booted(sysroot, folder, programs):
    """Yields a client whose host `board` is the guest, with the programs in its /bin."""
    client = SshClient(folder, free_port())
    with open(folder / "ssh_config", "a") as configuration:
        configuration.write("  User root\n  ConnectTimeout 60\n")
    (kernel,) = sysroot.glob("boot/vmlinuz-*")
    # With -icount, QEMU's PMU counts instructions exactly. The guest can reach no network.
    machine = "-M virt -cpu max,pauth-impdef=on,sve=off -m 512 -icount shift=2 -nographic -no-reboot".split()
    network = f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{client.port}-:22"
    initrd = make_image(sysroot, folder / "root", client.public_key, programs)
    command = [need("qemu-system-aarch64"), *machine, "-kernel", kernel, "-initrd", initrd]
    command += [
        "-append",
        "panic=-1 quiet cryptomgr.notests",
        "-netdev",
        network,
        "-device",
        "virtio-net-device,netdev=net",
    ]
    console = folder / "console.log"
    with serving(console, *command) as qemu:
        wait_until(
            lambda: qemu.poll() is not None or b"Not backgrounding" in console.read_bytes(), "boot", 600
        )
        assert qemu.poll() is None, console.read_text()
        wait_until(client.answers, "the guest's SSH server")
        yield client
