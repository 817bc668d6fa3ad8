// Passes orders down eight desks, each with cleanup; the last refuses one in 64. Argument: orders.
final class RefusedException extends Exception {
    final int code;

    RefusedException(int code) {
        super(null, null, false, false); // No stack trace, as is usual where exceptions are frequent.
        this.code = code;
    }
}

final class Desk {
    private final Desk next;
    int closed;

    Desk(Desk next) {
        this.next = next;
    }

    int handle(int order) throws RefusedException {
        try {
            int stamped = order * 1664525 + 1013904223;
            if (next != null) return next.handle(stamped) ^ order;
            if (stamped >>> 26 == 0) throw new RefusedException(stamped);
            return stamped;
        } finally {
            closed++;
        }
    }
}

class Main {
    public static void main(String[] args) {
        int orders = Integer.parseInt(args[0]);
        Desk front = null;
        for (int i = 0; i < 8; i++) front = new Desk(front);
        int checksum = 0, refused = 0;
        for (int order = 0; order < orders; order++) {
            try {
                checksum += front.handle(order);
            } catch (RefusedException refusal) {
                checksum ^= refusal.code;
                refused++;
            }
        }
        System.out.println(Integer.toUnsignedString(checksum) + " " + refused + " " + front.closed);
    }
}
