// Filters objects and sorts them by distance from a point, both through closures. Arguments: places, queries.
import java.util.ArrayList;
import java.util.function.ToIntFunction;

record Place(int id, int x, int y) {}

class Main {
    public static void main(String[] args) {
        int count = Integer.parseInt(args[0]), queries = Integer.parseInt(args[1]);
        var places = new ArrayList<Place>();
        int seed = 1;
        for (int id = 0; id < count; id++) {
            seed = seed * 1664525 + 1013904223;
            places.add(new Place(id, seed >>> 22, seed >>> 12 & 1023));
        }
        int checksum = 0;
        for (int query = 0; query < queries; query++) {
            Place centre = places.get(query % count);
            ToIntFunction<Place> distance = p -> Math.abs(p.x() - centre.x()) + Math.abs(p.y() - centre.y());
            var near = new ArrayList<>(places);
            near.removeIf(place -> distance.applyAsInt(place) >= 600);
            near.sort((a, b) -> {
                int order = distance.applyAsInt(a) - distance.applyAsInt(b);
                return order != 0 ? order : a.id() - b.id();
            });
            for (Place place : near) checksum = checksum * 31 + place.id();
        }
        System.out.println(Integer.toUnsignedString(checksum));
    }
}
