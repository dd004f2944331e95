package dev.paddock.spring.shop;

public record Product(long id, String name, int stock) {}
