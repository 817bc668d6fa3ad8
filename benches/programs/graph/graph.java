// Searches a road map of linked towns, by distance and by number of roads. Arguments: towns a side, searches.
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.PriorityQueue;

final class Town {
    final ArrayList<Road> roads = new ArrayList<>(4);
    int distance, hops;
}

record Road(Town end, int length) {}

record Visit(Town town, int distance) implements Comparable<Visit> {
    public int compareTo(Visit other) { return Integer.compare(distance, other.distance); }
}

class Main {
    static void measureDistances(Town start) {
        var frontier = new PriorityQueue<Visit>();
        start.distance = 0;
        frontier.add(new Visit(start, 0));
        while (!frontier.isEmpty()) {
            Visit visit = frontier.poll();
            if (visit.distance() > visit.town().distance) continue;
            for (Road road : visit.town().roads) {
                int distance = visit.distance() + road.length();
                if (distance >= road.end().distance) continue;
                road.end().distance = distance;
                frontier.add(new Visit(road.end(), distance));
            }
        }
    }

    static void countHops(Town start) {
        var waiting = new ArrayDeque<Town>();
        start.hops = 0;
        waiting.add(start);
        while (!waiting.isEmpty()) {
            Town town = waiting.poll();
            for (Road road : town.roads) {
                if (road.end().hops >= 0) continue;
                road.end().hops = town.hops + 1;
                waiting.add(road.end());
            }
        }
    }

    static void join(Town a, Town b, int length) {
        a.roads.add(new Road(b, length));
        b.roads.add(new Road(a, length));
    }

    public static void main(String[] args) {
        int side = Integer.parseInt(args[0]), searches = Integer.parseInt(args[1]);
        var towns = new ArrayList<Town>();
        int seed = 1;
        for (int i = 0; i < side * side; i++) {
            seed = seed * 1664525 + 1013904223;
            var town = new Town();
            if (i % side > 0) join(town, towns.get(i - 1), 1 + (seed >>> 26));
            if (i >= side) join(town, towns.get(i - side), 1 + (seed >>> 20 & 63));
            if (i % 64 == 63) join(town, towns.get((seed >>> 8) % i), 500);
            towns.add(town);
        }
        long distances = 0, hops = 0;
        for (int search = 0; search < searches; search++) {
            for (Town town : towns) { town.distance = Integer.MAX_VALUE; town.hops = -1; }
            Town start = towns.get(search * 7919 % towns.size());
            measureDistances(start);
            countHops(start);
            for (Town town : towns) { distances += town.distance; hops += town.hops; }
        }
        System.out.println(distances + " " + hops);
    }
}
