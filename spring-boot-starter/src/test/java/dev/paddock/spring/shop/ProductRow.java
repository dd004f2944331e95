package dev.paddock.spring.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

@Entity
@Table(name = "product")
public class ProductRow {
    @Id
    long id;

    String name;
    int stock;
}
